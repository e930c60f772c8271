package decide

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

func TestWhatALabelKeepsOfAUser(t *testing.T) {
	const chrome = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	for whole, want := range map[User]User{
		{}:                 {},
		{Signal: "builds"}: {Signal: "builds"},
		{Client: "192.0.2.7", Agent: "k6/0.49 (https://k6.io/)"}:                  {Client: "192.0.2.7", Agent: "k6"},
		{Client: "2001:db8::", Agent: ""}:                                         {Client: "2001:db8::"},
		{Client: "2001:db8::1", Agent: strings.Repeat("a_", 100)}:                 {Client: "2001:db8::1", Agent: "a_a_a_a_a_a_a_a"},
		{Client: "<b>", Agent: "\x1b😀"}:                                           {},
		{Client: "unknown", Agent: chrome}:                                        {Agent: "Mozilla"},
		{Agent: strings.Replace(chrome, "Chrome", "HeadlessChrome", 1)}:           {Agent: "HeadlessChrome"},
		{Agent: "Mozilla/5.0 (compatible; Pinger; +http://pinger.example/about)"}: {Agent: "Pinger"},
	} {
		label := whole.Label()
		if got := UserOfLabel(label); got != want || got.Label() != label {
			t.Errorf("%+v is kept as %q, and read as %+v; want %+v", whole, label, got, want)
		}
		if faults := validation.IsValidLabelValue(label); len(faults) > 0 {
			t.Errorf("%q: %v", label, faults)
		}
	}
}
