package decide

import (
	"time"

	"github.com/kube-offhours/offhours/internal/policy"
)

// Memory is what a running controller keeps of a workload between Decisions. Losing it is safe, because all that must
// last is in the State.
type Memory struct {
	previous  sighting
	firstSeen Stamp
	// scheduleChanged is when the workload got its present schedule, as far as that was witnessed.
	scheduleChanged Stamp
	disturbed       disturbance
	// createdUnder is the Namespace's asleep-until that was already there when the workload was created.
	createdUnder Stamp

	last  lastWrite
	waits []waiting
	// timer is that of the last Decision. firedAt is a timer that has passed, and whose change is not yet written.
	timer, firedAt time.Time
}

// sighting is the part of the Facts whose changes matter.
type sighting struct {
	policy    *policy.Policy
	neededBy  []Ref
	losesData bool
	template  uint32
}

// lastWrite is the Values that offhours last wrote, or accepted as they were.
type lastWrite struct {
	Values
	// at is when offhours last had to write.
	at Stamp
	// differsSince is when the objects were first seen to have other Values, or zero.
	differsSince Stamp
	// timesUndone counts how often in a row these Values had to be written again at once.
	timesUndone int32
}

func (m Memory) isFirstSight() bool { return m.previous.policy == nil }

// LastWritten returns the Values that offhours last wrote, or accepted as they were.
func (m Memory) LastWritten() Values { return m.last.Values }

// FiredAt returns the firing, or the end of an override or a hold, whose change is yet to be written. It is zero if the
// change answers something that a person or a tool has done.
func (m Memory) FiredAt() time.Time { return m.firedAt }

// LongInForce returns the Input as if it were awake, and its schedule had always been there.
func (in Input) LongInForce() Input {
	in.Replicas, in.State = max(in.Replicas, in.State.Restore.N), State{}
	in.Memory = Memory{previous: sighting{policy: in.Policy}, firstSeen: 1}
	return in
}
