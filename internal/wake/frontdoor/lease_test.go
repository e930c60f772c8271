package frontdoor

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

func TestALeaseCarriesItsReport(t *testing.T) {
	name := Name{Namespace: "shop", Service: "web"}
	report := Report{Name: name, At: time.Date(2030, 1, 7, 3, 0, 0, 5000, time.UTC), Client: "192.0.2.7", Agent: `<b>"curl"`}
	lease := NewLease("home", report)
	if got := ReportOf(lease); got != report {
		t.Errorf("it carries %+v", got)
	}
	if lease.Namespace != "home" || lease.Labels[RequestLabel] == "" {
		t.Errorf("the controller would not see it: %+v", lease.ObjectMeta)
	}
}

func TestEachServiceHasOneLease(t *testing.T) {
	longest := strings.Repeat("a", 63)
	taken := map[string]Name{}
	for _, name := range []Name{{"a-b", "c"}, {"a", "b-c"}, {"c", "a-b"}, {longest, longest}} {
		lease := NewLease("home", Report{Name: name}).Name
		if other, isTaken := taken[lease]; isTaken {
			t.Errorf("%v and %v share %s", name, other, lease)
		}
		taken[lease] = name
		if second := NewLease("home", Report{Name: name, Client: "another"}).Name; second != lease {
			t.Errorf("%v has both %s and %s", name, lease, second)
		}
		if faults := validation.IsDNS1123Subdomain(lease); len(faults) > 0 {
			t.Errorf("%s: %v", lease, faults)
		}
	}
}

func TestAReportOfADialDoesNotBlockThatOfARequest(t *testing.T) {
	request := Report{Name: Name{Namespace: "shop", Service: "web"}}
	dial := Report{Name: request.Name, Dial: DialTimedOut}
	if lease := NewLease("home", dial); lease.Name == NewLease("home", request).Name || ReportOf(lease) != dial {
		t.Errorf("%s carries %+v", lease.Name, ReportOf(lease))
	}
}
