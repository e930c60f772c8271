package decide

import (
	"testing"

	"github.com/kube-offhours/offhours/internal/kinds"
)

func TestAStatusThatNeverMovesIsTold(t *testing.T) {
	custom := *kinds.Deployments
	custom.Source = kinds.Extra
	h := newStageHand()
	h.play(t, moment{at: "Mon 12:00", do: all(create(3, officeHours), change(func(in *Input) { in.Kind = &custom })), want: "3 awake"})
	h.play(t, moment{at: "Mon 20:00", want: "0 asleep Slept"})
	if want := at("Mon 20:10"); !h.timer.Equal(want) {
		t.Fatalf("the sleep sets the timer to %v, want %v", h.timer, want)
	}
	h.inputs[web].Pods = 3
	h.play(t, moment{at: "Mon 20:10", want: "0 asleep Skipped", says: "Not asleep"})
}
