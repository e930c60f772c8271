package routing

import (
	"slices"
	"testing"
	"time"

	"github.com/kube-offhours/offhours/internal/wake/frontdoor"
)

// mustLeadNowhere wants a slice that has its ports, and no endpoints.
func (w world) mustLeadNowhere() {
	w.t.Helper()
	if slice := w.storedSlice(); slice == nil || len(slice.Ports) == 0 || len(slice.Endpoints) > 0 {
		w.t.Fatalf("the slice is %v", slice)
	}
}

func (w world) deleteTheOnlyWaker() {
	slice := kubernetesSlice(wakerService, "192.0.2.1")
	slice.Endpoints[0].Conditions.Terminating = new(true)
	w.wakerChanged(slice, true)
	w.sync()
}

func TestASliceOutlastsARestartOfTheWaker(t *testing.T) {
	w := newWorld(t)
	w.sleep()
	w.deleteTheOnlyWaker()
	w.mustLeadTo("192.0.2.1")
	if !frontdoor.InfoOf(w.storedSlice()).AwaitsSuccessor {
		t.Error("the waker is not told to stay")
	}

	w.setWakers()
	w.clock.Step(restartTakes - time.Second)
	w.checkWakers()
	w.sync()
	w.mustLeadNowhere()
	if problems := w.known().Problems; len(problems) > 0 {
		t.Errorf("during a restart, the problems are %q", problems)
	}
	w.clock.Step(time.Second)
	if w.checkWakers(); !slices.Equal(w.known().Problems, []string{frontdoor.WakerIsDown.Explain("web")}) {
		t.Errorf("in the end, the problems are %q", w.known().Problems)
	}

	w.setWakers("192.0.2.2")
	w.sync()
	w.mustLeadTo("192.0.2.2")
	if frontdoor.InfoOf(w.storedSlice()).AwaitsSuccessor || len(w.known().Problems) > 0 {
		t.Errorf("with a successor, the slice is %v, and the problems are %q", w.storedSlice(), w.known().Problems)
	}
}

func TestATerminatingWakerLeavesAReadyPodAlone(t *testing.T) {
	w := newWorld(t)
	w.setPods("192.0.2.7")
	w.sleep()
	w.deleteTheOnlyWaker()
	w.mustLeadNowhere()
}
