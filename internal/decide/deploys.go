package decide

// Rollout is how far a workload's status says that its pods follow its template.
type Rollout uint8

// The stages of a Rollout.
const (
	// NoRollout is for one that has completed, failed or been paused, and for a workload without a status.
	NoRollout Rollout = iota
	RollingOut
	// PodsUnready means that the status tells of no rollout, but counts pods that are not ready. A workload that got its
	// template at 0 replicas looks like that, because its rollout completed before it had any pods.
	PodsUnready
)

// deploy is the latest change of a workload's pod template.
type deploy struct {
	// at is zero if there has been none, or if its pods have become ready.
	at Stamp
	// isAnswered means that a Decision has been carried out since.
	isAnswered bool
}

func (d deploy) isPending() bool { return d.at != 0 && !d.isAnswered }

// latestDeploy compares the Facts with what was remembered before them.
func (f *Facts) latestDeploy(before Memory) deploy {
	hasSucceeded := f.Ready && f.Rollout == NoRollout
	switch {
	case f.hasNewTemplate(before):
		return deploy{at: f.stamp}
	case before.deploy.isAnswered && hasSucceeded:
		return deploy{}
	default:
		return before.deploy
	}
}

// hasNewTemplate goes by the label at first sight. The checksum of an unchanged template can differ after an upgrade of
// offhours or of the cluster, so there must also be a record of a write to the template.
func (f *Facts) hasNewTemplate(before Memory) bool {
	if !before.isFirstSight() {
		return f.Template != before.previous.template
	}
	differsFromLabel := f.State.Template != 0 && f.State.Template != f.Template
	return differsFromLabel && f.TemplateSet >= f.State.Since
}

// deployWakes tells whether a deploy has to wake the workload. Without pods, a deploy succeeds whatever it brings.
func (f *Facts) deployWakes() bool {
	sleepsAtZero := f.State.Phase == Asleep && f.Replicas == 0
	hasPodsToStart := f.saved().N > 0 || (f.hasAutoscaler(KEDA) && f.canLeaveZero())
	return f.Memory.deploy.isPending() && sleepsAtZero && hasPodsToStart && f.Policy.Grace > 0
}
