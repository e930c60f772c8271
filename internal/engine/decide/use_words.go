package decide

import (
	"fmt"
	"strings"

	"github.com/kube-offhours/offhours/internal/base/usertext"
	"github.com/kube-offhours/offhours/internal/engine/policy"
)

type inUse struct{}

// describe has the whole of a request while the controller still has the waker's report, and else what the labels keep.
func (inUse) describe(f *Facts) string {
	request := f.reportedRequest()
	if request == nil {
		return "in use: " + f.lastUse()
	}
	details := fmt.Sprintf("to Service %s from %s", request.Service, usertext.Quote(request.By.Client))
	if request.By.Agent != "" {
		details += " with the agent " + usertext.Quote(request.By.Agent)
	}
	if wakesIt := f.State.Phase == Asleep; wakesIt {
		return "a request " + details
	}
	return "in use: the last request that offhours saw was " + details
}

// reportedRequest returns the waker's latest report, unless there is none or a signal is what keeps the workload up.
func (f *Facts) reportedRequest() *Use {
	if f.State.Used.By().Signal != "" {
		return nil
	}
	return f.FrontDoors.Request
}

// latestUser returns whom InUse names. That can be a later caller than the labels have.
func (f *Facts) latestUser() User {
	if request := f.reportedRequest(); request != nil {
		return request.By.brief()
	}
	return f.State.Used.By()
}

type unused struct{}

func (unused) describe(f *Facts) string { return "on demand, and " + f.lastUse() }

func (f *Facts) lastUse() string {
	switch used := f.State.Used; {
	case used.At == 0:
		return "offhours has seen no use"
	case used.By().Signal != "":
		return fmt.Sprintf("the signal %s was last above 0 on %s", used.By().Signal, f.when(used.At.Time()))
	default:
		return strings.TrimSpace(fmt.Sprint("the last request that offhours saw was on ", f.when(used.At.Time()), " ", used.By().Origin()))
	}
}

// Origin returns words such as "from curl at 192.0.2.7" for the User of a Usage. They are empty if it names no caller.
func (u User) Origin() string {
	program := u.Agent
	if program == anyBrowser {
		program = "a browser"
	}
	switch {
	case program != "" && u.Client != "":
		return "from " + program + " at " + u.Client
	case program != "" || u.Client != "":
		return "from " + program + u.Client
	default:
		return ""
	}
}

// howToIgnore completes "to ignore it, …" for the User of a Usage.
func howToIgnore(by User) string {
	switch {
	case by.Signal != "":
		return fmt.Sprintf("remove %s from %sawake-while", by.Signal, policy.Prefix)
	case by.Agent == anyBrowser:
		return fmt.Sprintf("close the tab, or add the path that the app polls to %s", policy.WakeIgnore)
	case by.Agent != "":
		return fmt.Sprintf("add %s to %s", by.Agent, policy.WakeIgnore)
	default:
		return fmt.Sprintf(`add "*" to %s, as it names no agent`, policy.WakeIgnore)
	}
}
