package migrate

import (
	"context"
	"errors"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/kube-offhours/offhours/internal/command/migrate/old"
	"github.com/kube-offhours/offhours/internal/engine/decide"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/policy"
	"github.com/kube-offhours/offhours/internal/engine/workload"
	"github.com/kube-offhours/offhours/internal/view"
)

// outlook is what offhours will do with a workload.
type outlook struct {
	// isScheduled means that at least one of the two tools puts it to sleep, so that there are hours to compare.
	isScheduled bool
	differences []Difference
	zone        *time.Location
	// next is the controller's first Decision after the migration. It is zero for files.
	next decide.Decision
	// staysAsleep marks a sleeper that the controller will not look at, as it is set up now.
	staysAsleep bool
}

// Difference is a stretch of time in which the two tools disagree.
type Difference struct {
	old.Stretch
	Old view.State `json:"old"`
	New view.State `json:"new"`
}

// forecast works out each workload's outlook, by running the controller's own code on the objects as they will be.
func (p *Plan) forecast(ctx context.Context) error {
	fleet, err := p.fleetAfter(func(it *item) workload.Takeover { return it.takeover(it.seen, p.Now, it.annotationsToKeep()) })
	if err != nil {
		return err
	}
	// The hours of the two are compared as routines, apart from the state that each workload is in tonight.
	routine := &view.Snapshot{Fleet: fleet, Now: p.Now, FromFiles: true}
	from := p.Now.Truncate(time.Minute)
	to, played := from.Add(p.Length), map[old.Hours][]old.Stretch{}
	for _, it := range p.workloads() {
		ref, hours := it.object.Ref(), it.translation.Hours
		if p.byRef[ref] != it {
			continue // Of two manifests of one object, the Fleet has only the later.
		}
		if _, ok := played[hours]; !ok && hours != nil {
			played[hours] = hours.Asleep(from, to)
		}
		if len(played[hours]) == 0 && !p.converts(it) {
			continue // Whatever offhours does with it has nothing to do with this migration.
		}
		timeline, err := routine.Timeline(ctx, ref, from, to)
		if _, isTooFar := errors.AsType[decide.TooFarError](err); isTooFar {
			p.remark(old.Note(it.object, "its hours are not compared, as %v; pass a shorter --for", err))
			continue
		} else if err != nil {
			return err
		}
		in, _ := fleet.Lookup(ref)
		ours := asleepIn(timeline, from, to)
		it.outlook = outlook{isScheduled: len(played[hours])+len(ours) > 0, differences: compare(played[hours], ours, from, to), zone: in.Policy.Zone}
		p.excuseLastMinute(it)
		if !p.FromFiles {
			it.outlook.next = routine.Survey().Decide(in, p.Now)
		}
		p.remarkOnOutlook(it, in)
	}
	p.remarkOnKinds()
	return nil
}

// excuseLastMinute replaces with one note the differences that come from a span that ends at 23:59.
func (p *Plan) excuseLastMinute(it *item) {
	isLastMinute := func(d Difference) bool {
		return d.New == view.Awake && d.To.Sub(d.From) == time.Minute && d.From.In(it.outlook.zone).Format("15:04") == "23:59"
	}
	if slices.ContainsFunc(it.outlook.differences, isLastMinute) {
		it.outlook.differences = slices.DeleteFunc(it.outlook.differences, isLastMinute)
		p.remark(old.Note(it.object, "it went down at 23:59, and now stays up until midnight"))
	}
}

// converts reports whether there are converted settings for a workload, or for its Namespace.
func (p *Plan) converts(it *item) bool {
	namespace := p.namespaceOf(it)
	return len(it.converted) > 0 || (namespace != nil && len(namespace.converted) > 0)
}

// remarkOnKinds names the kinds that --extra-kinds lacks, also for a controller that is yet to be installed.
func (p *Plan) remarkOnKinds() {
	var missing []string
	for _, it := range p.where(func(it *item) bool { return it.outlook.isScheduled }) {
		kind := it.object.Kind
		if kind.Availability == kinds.Extra && !slices.Contains(p.Ours.ExtraKinds, kind.GroupResource()) {
			missing = append(missing, kind.GroupResource().String())
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		p.remark(old.Note(nil, "to go on with all its kinds, offhours needs %s in --extra-kinds (extraKinds in the chart)", strings.Join(slices.Compact(missing), ",")))
	}
}

func asleepIn(timeline view.Timeline, from, to time.Time) (stretches []old.Stretch) {
	for span := range timeline.Between(from, to) {
		if span.State == view.Asleep {
			stretches = append(stretches, old.Stretch{From: span.At, To: span.End})
		}
	}
	return stretches
}

// compare returns where the stretches in which each tool has a workload asleep differ. It drops differences under a minute,
// as the other tools act only about that often.
func compare(theirs, ours []old.Stretch, from, to time.Time) (differences []Difference) {
	edges := []time.Time{from, to}
	for _, s := range slices.Concat(theirs, ours) {
		edges = append(edges, s.From, s.To)
	}
	edges = slices.DeleteFunc(edges, func(at time.Time) bool { return at.Before(from) || at.After(to) })
	slices.SortFunc(edges, time.Time.Compare)
	edges = slices.CompactFunc(edges, time.Time.Equal)
	for i, at := range edges[:len(edges)-1] {
		d := Difference{old.Stretch{From: at.UTC(), To: edges[i+1].UTC()}, stateAt(theirs, at), stateAt(ours, at)}
		last := len(differences) - 1
		switch goesOn := last >= 0 && differences[last].To.Equal(at) && differences[last].New == d.New; {
		case d.Old == d.New:
		case goesOn:
			differences[last].To = d.To
		default:
			differences = append(differences, d)
		}
	}
	return slices.DeleteFunc(differences, func(d Difference) bool { return d.To.Sub(d.From) < time.Minute })
}

func stateAt(asleep []old.Stretch, at time.Time) view.State {
	next := sort.Search(len(asleep), func(i int) bool { return asleep[i].To.After(at) })
	if next < len(asleep) && !asleep[next].From.After(at) {
		return view.Asleep
	}
	return view.Awake
}

// remarkOnOutlook warns of what the controller will do, or fail to do, that the migration is not meant to bring.
func (p *Plan) remarkOnOutlook(it *item, in decide.Input) {
	note := func(format string, args ...any) { p.remark(old.Note(it.object, format, args...)) }
	switch {
	case len(in.Policy.Faults) > 0:
		note("offhours will leave it awake: %v", in.Policy.Faults[0])
	case !it.outlook.isScheduled:
	case in.LosesData:
		p.remark(old.Loss(it.object, "offhours never scales it down, as that deletes its volumes"))
	case in.IsSparedForData(p.Now):
		p.remark(old.Loss(it.object, "offhours leaves it awake, as its data is only in its Pods and %s is not true", policy.DiscardData))
	case in.Guard != nil:
		p.remark(old.Loss(it.object, "offhours leaves it awake: %s", in.Guard.Because))
	}
	if p.FromFiles || !it.outlook.isScheduled {
		return
	}
	if why := p.Ours.Ignores(it.seen); why != "" {
		it.outlook.staysAsleep = in.State.Phase == decide.Asleep
		p.remark(old.Loss(it.object, "offhours will neither wake it nor put it to sleep while %s", why))
		return
	}
	switch next := it.outlook.next; {
	case it.adoption != nil && next.Replicas != in.Replicas:
		note("offhours will take it from %d to %d at once: %s", in.Replicas, next.Replicas, next.Reason)
	case it.adoption == nil && in.State.Phase == decide.Awake && next.State.Phase != decide.Awake && in.Replicas > in.Policy.StopReplicas:
		note("it runs although this is an off period, so offhours will put it to sleep, at the latest after its grace")
	}
}
