package workload

import (
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kube-offhours/offhours/internal/engine/decide"
)

// Write is a patch for one object.
type Write struct {
	Object *Object
	Patch  client.Patch
	// IsToScale means that the Patch is for the scale subresource.
	IsToScale bool
	// Then returns the Writes that follow this one, for the object as it then is. It may be nil.
	Then func(reply *Object) []Write
	// IsOptional means that the Writes after it are to be made even if it is refused.
	IsOptional bool
	// IsBestEffort means that it is given up, without an error, if it is refused or slow.
	IsBestEffort bool
	// IsUnlocked means that the reply can show the changes of others too.
	IsUnlocked bool
	// DryRunsFirst has the write made as a dry run, and for real only if that is not in vain.
	DryRunsFirst bool

	// want is nil for a write whose reply needs no check. before is what to go back to if the write does not stick.
	want   *fields
	before fields
}

// fields is what offhours writes on one object. A workload has a state, and an autoscaler has an undo.
type fields struct {
	value decide.Count
	state decide.State
	undo  decide.Undo
}

func (o *Object) fields() fields {
	if o.Autoscaler != nil {
		return fields{value: o.Autoscaler.Value, undo: o.Autoscaler.Undo}
	}
	return fields{value: decide.CountOf(o.Replicas), state: o.Labelled()}
}

// fieldsFor returns what a Decision wants of the workload.
func fieldsFor(d decide.Decision) fields {
	return fields{value: decide.CountOf(d.Replicas), state: d.Labelled()}
}

func (f fields) labels(o *Object) labelSet {
	if o.Autoscaler != nil {
		return undoLabels(decide.Autoscaler{Kind: o.Autoscaler.Kind, Undo: f.undo})
	}
	labels := stateLabels(f.state)
	if o.extra != nil {
		maps.Copy(labels, o.methodLabels(f.state))
	}
	return labels
}

// has reports whether the object needs no write to have these fields.
func (o *Object) has(want fields) bool { return o.fields() == want && !o.HasStrayLabels }

// writes returns the one Write that gives an object these fields, or none if it has them.
func (o *Object) writes(want fields) []Write {
	if o.has(want) {
		return nil
	}
	return []Write{{Object: o, Patch: o.lockedPatch(want), want: &want, before: o.fields()}}
}

// labelling returns a step that gives a workload the labels of a State, and leaves its count as it then is.
func labelling(state decide.State) func(*Object) []Write {
	return func(o *Object) []Write { return o.writes(fields{value: o.fields().value, state: state}) }
}

// Writes returns what it takes to carry out a Decision. They are in an order in which the next Decision mends a crash
// after any one of them.
func (g Group) Writes(d decide.Decision) []Write {
	return g.withAutoscalers(d, g.Object.countAndLabels(d))
}

// PressingWrites is Writes without labels that only catch up with the count, or are stored ahead of it. Those can wait
// for a quiet moment, because no count depends on them. isAll is false if any are left out.
func (g Group) PressingWrites(d decide.Decision) (writes []Write, isAll bool) {
	o := g.Object
	if o == nil || !o.labelsCanWait(d) {
		return g.Writes(d), true
	}
	want := fieldsFor(d)
	if d.Replicas != o.Replicas {
		writes = o.scaleWrites(Write{want: &want, before: o.fields(), IsUnlocked: d.IsUrgent})
	}
	return g.withAutoscalers(d, writes), o.has(fields{value: o.fields().value, state: want.state})
}

func (o *Object) labelsCanWait(d decide.Decision) bool {
	switch {
	case !o.Kind.WritesThroughScale(), d.State.Phase != decide.Awake && !o.hasUndoOf(d.State):
		return false
	case d.State.Used.Until > o.State.Used.Until:
		return false // The waker's report is deleted as soon as the Decision is in force.
	default:
		return d.Replicas != o.Replicas || d.Change == decide.Wake || d.State == d.Before.State
	}
}

// hasUndoOf reports whether the object's labels already keep the saved count of a State.
func (o *Object) hasUndoOf(state decide.State) bool {
	return o.Labelled().Phase != decide.Awake && o.Labelled().Restore == state.Restore
}

// withAutoscalers puts the Writes of the autoscalers around those of the workload.
//
// The workload comes last, because until its write is made the next Decision is the same. An HPA has to be changed
// first in any case, or it would undo our count. A pause comes after the workload, because KEDA then scales at once, and
// the count would be gone before it is saved. In an urgent Decision, nothing comes before the workload.
//
// Nor does anything come before the answer to someone's raise. Once the autoscaler is given back, the raise would be
// taken for its doing.
func (g Group) withAutoscalers(d decide.Decision, ofWorkload []Write) []Write {
	answersARaise := g.Object.isRaisedInSleep() && d.State.Phase != decide.Asleep
	var before, after []Write
	for i, o := range g.AutoscalerObjects {
		want := d.Autoscalers[i]
		for _, write := range o.writes(fields{value: want.Value, undo: want.Undo}) {
			// A refusal may last, and an autoscaler must not keep the workload down.
			write.IsOptional = d.Change == decide.Wake
			pauses := want.Kind == decide.KEDA && want.Undo.Purpose == decide.ForSleep
			givesBack := want.Undo == decide.Undo{}
			if followsWorkload := pauses || d.IsUrgent || (answersARaise && givesBack && d.Change != decide.NoChange); followsWorkload {
				after = append(after, write)
			} else {
				before = append(before, write)
			}
		}
	}
	return slices.Concat(before, ofWorkload, after)
}

// isRaisedInSleep is false for nil, which is the workload of an autoscaler whose target is gone.
func (o *Object) isRaisedInSleep() bool {
	return o != nil && o.State.Phase == decide.Asleep && o.Replicas > o.State.Last.Or(o.Replicas)
}

// countAndLabels returns the Writes for the workload itself. They are none for nil.
func (o *Object) countAndLabels(d decide.Decision) []Write {
	if o == nil {
		return nil
	}
	want, before := fieldsFor(d), o.fields()
	if hasLostLabels := before.state.Phase == decide.Awake; hasLostLabels && d.Replicas > o.Replicas {
		before.state = d.Before.State
	}
	if o.Kind.WritesThroughScale() && d.Replicas != o.Replicas {
		return o.throughScale(Write{want: &want, before: before, IsUnlocked: d.IsUrgent})
	}
	writes := o.writes(want)
	if len(writes) > 0 {
		writes[0].before = before
	}
	if d.IsUrgent && o.State.Phase == decide.Asleep && d.Replicas > o.Replicas {
		writes[0].Patch, writes[0].IsUnlocked = o.urgentPatch(want), true
	}
	return writes
}

// throughScale returns the two Writes that change a count through the scale subresource. The undo is stored before the
// count is lowered, and cleared after it is raised.
func (o *Object) throughScale(scale Write) []Write {
	want := *scale.want
	relabel := labelling(want.state)
	needsUndo := want.value.N < o.Replicas && want.state.Phase != decide.Awake
	if !needsUndo || o.hasUndoOf(want.state) {
		scale.Then = relabel
		return o.scaleWrites(scale)
	}
	undo := relabel(o)
	undo[0].Then = func(reply *Object) []Write { return reply.scaleWrites(scale) }
	return undo
}

// scaleWrites completes a Write to the scale subresource, so that it leaves the count without an owner. Helm 4 and server-side
// apply can then set any count without a conflict.
//
// The API server records no owner for a write to that subresource if the count has none, or if it becomes 0. In any other case the
// count is first taken from its owners. An urgent wake has no time for that, and a webhook must not hold it up. In both
// cases a release follows.
func (o *Object) scaleWrites(write Write) []Write {
	count := write.want.value.N
	scale := func(current *Object) []Write {
		write.Object, write.IsToScale, write.Patch = current, true, current.scalePatch(count)
		if write.IsUnlocked {
			write.Patch = current.urgentScalePatch(count)
		}
		return []Write{write}
	}
	if count == 0 || len(o.countOwners) == 0 || write.IsUnlocked {
		return scale(o)
	}
	return []Write{{Object: o, Patch: o.disownPatch(), IsBestEffort: true, Then: scale}}
}

// RestoreThroughScale returns the Writes that restore a workload without knowing where its count is. have and want are
// counts as the scale subresource has them.
func (o *Object) RestoreThroughScale(have, want int32) []Write {
	clearLabels := labelling(decide.State{})
	if have >= want {
		return clearLabels(o)
	}
	return []Write{{Object: o, IsToScale: true, Patch: o.scalePatch(want), Then: clearLabels}}
}

// Annotate returns the Write that sets annotations, and removes those that are nil. With none, there is no Write.
func (o *Object) Annotate(annotations map[string]*string) []Write {
	if len(annotations) == 0 {
		return nil
	}
	return []Write{{Object: o, Patch: o.annotationPatch(annotations)}}
}

// IsOwnedByUs reports whether offhours owns any of the object's fields but its own labels. It is false for nil.
func (o *Object) IsOwnedByUs() bool { return o != nil && len(o.ourEntries) > 0 }

// Release returns the Write that gives up our ownership of the object's fields, if we have any. That is needed after a
// write to a field without a scale subresource, such as an HPA's minReplicas. Without it the next Helm 4 upgrade or
// server-side apply of another value fails with a conflict, even days later.
//
// It has to be a write of its own, because the API server adds our entry back to a patch that changes a field.
// Server-side apply is no way out, as releasing a field that way resets it to its default.
func (o *Object) Release() []Write {
	if !o.IsOwnedByUs() {
		return nil
	}
	return []Write{{Object: o, Patch: o.releasePatch()}}
}
