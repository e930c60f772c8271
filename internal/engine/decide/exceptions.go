package decide

// An exception replaces the Intent of the rules, because of what has happened to the workload. It returns false where it
// has nothing to say.
type exception struct {
	// to is the Phase of the Intents that it is given.
	to    Phase
	apply func(f *Facts, intent Intent) (Intent, bool)
}

// exceptions is in order of precedence. Each is given what those before it have left.
var exceptions = []exception{
	{Asleep, cannotBeRestored},
	{Asleep, raisedWithoutAStart},
	{Asleep, contested},
	{Asleep, held},
	{Asleep, heldForSignal},
	{Awake, writtenBackAfterWake},
}

func (f *Facts) withExceptions(intent Intent) Intent {
	for _, exception := range exceptions {
		if exception.to != intent.Phase {
			continue
		}
		if replaced, applies := exception.apply(f, intent); applies {
			intent = replaced
		}
	}
	return intent
}

// cannotBeRestored keeps a workload awake that cannot be put to sleep, or that a wake could not give back as it is.
func cannotBeRestored(f *Facts, off Intent) (Intent, bool) {
	protection := f.protection()
	return Intent{claim: claim{Phase: Awake, Cause: protection, Interval: Interval{Until: off.Until}}}, protection != notProtected
}

// raisedWithoutAStart accepts a raise as the wake of a workload that has only a stop, as that is how it is meant to be woken.
func raisedWithoutAStart(f *Facts, off Intent) (Intent, bool) {
	if sleepsByAStopAlone := f.Policy.StopOnly && off.asleepUntil == 0; !sleepsByAStopAlone {
		return off, false
	}
	by, isRaised := f.raisedInSleep()
	woken := claim{Phase: Awake, Cause: WokenByHand{by}, Interval: Interval{Until: f.window.NextStop.At}, step: (*Facts).acceptWakeByHand}
	return Intent{claim: woken}, isRaised && !f.isRaisedByDeployPolicy(by)
}
