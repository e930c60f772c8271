package decide

import "github.com/kube-offhours/offhours/internal/usertext"

// An exception can keep a workload up in an off period. It is given the Intent that says asleep, and returns the one that
// takes its place.
type exception func(f *Facts, off Intent) (Intent, bool)

// exceptions is in order of precedence. The last two are in contest.go and holds.go.
var exceptions = []exception{
	cannotBeRestored,
	raisedWithoutAStart,
	contested,
	held,
}

// cannotBeRestored is for a workload that a wake could not give back as it is.
func cannotBeRestored(f *Facts, off Intent) (Intent, bool) {
	why := "scaling it down would delete its volumes"
	if !f.LosesData {
		why = "its count is too high to be saved"
	}
	return Intent{Phase: Awake, Cause: protected, Until: off.Until, why: saying(why)}, f.isProtected()
}

func (in Input) isProtected() bool { return in.LosesData || in.Replicas > usertext.MostReplicas }

// raisedWithoutAStart is how a workload with a stop alone is meant to be woken.
func raisedWithoutAStart(f *Facts, off Intent) (Intent, bool) {
	by, isRaised := f.raisedInSleep()
	wakesOnlyByHand := f.Policy.StopOnly && off.Cause == scheduled
	if !isRaised || !wakesOnlyByHand || f.isRaisedByDeployPolicy(by) {
		return Intent{}, false
	}
	return Intent{Phase: Awake, Cause: wokenByHand, Until: f.window.NextStop.At, why: saying("woken by " + by.name())}, true
}
