package kinds

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	strictjson "sigs.k8s.io/json"

	"github.com/kube-offhours/offhours/internal/base/usertext"
)

// entry is a kind as catalogue.yaml has it, and as users write their own. docs/kinds.md explains each field.
type entry struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Plural     string   `json:"plural"`
	ShortNames []string `json:"shortNames"`

	Count     *countEntry  `json:"count"`
	Switch    *switchEntry `json:"switch"`
	ScalePath Path         `json:"scalePath"`

	Layout     `json:",inline"`
	LeaveAwake []Guard `json:"leaveAwake"`
}

type countEntry struct {
	Path    Path   `json:"path"`
	Default *int32 `json:"default"`
}

type switchEntry struct {
	Path   Path     `json:"path"`
	Asleep JSON     `json:"asleep"`
	Awake  JSON     `json:"awake"`
	Words  []string `json:"words"`
}

var (
	kindName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)
	word     = regexp.MustCompile(`^[a-z][a-z -]{0,29}$`)
)

// ParseEntry returns the kind that an entry describes. The error names every fault.
func ParseEntry(data []byte) (*Kind, error) {
	var e entry
	unknownKeys, err := strictjson.UnmarshalStrict(data, &e)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be of the type %s", cmp.Or(strings.TrimPrefix(mismatch.Field, "Layout."), "an entry"), mismatch.Value)
	}
	if err != nil {
		return nil, err
	}
	faults := slices.Concat(unknownKeys, e.faultsOfName(), e.faultsOfMethod(), e.faultsOfStatus())
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return e.kind(), nil
}

func (e entry) kind() *Kind {
	k := Kind{
		GVK: schema.FromAPIVersionAndKind(e.APIVersion, e.Kind), Resource: e.Plural, ShortNames: e.ShortNames,
		Role: Workload, Availability: Extra, Scale: e.ScalePath, Layout: e.Layout, Guards: e.LeaveAwake,
	}
	if e.Count != nil {
		k.Field, k.DefaultCount = e.Count.Path, ptr.Deref(e.Count.Default, 1)
	} else {
		k.Field, k.Switch = e.Switch.Path, &Switch{On: cmp.Or(e.Switch.Awake, Absent), Off: e.Switch.Asleep, OnWord: onWord, OffWord: offWord}
		if words := e.Switch.Words; len(words) > 0 {
			k.Switch.OnWord, k.Switch.OffWord = words[0], words[1]
		}
	}
	return define(k)
}

// faults collects what is wrong with an entry.
type faults []error

func (f *faults) unless(isRight bool, format string, args ...any) {
	if !isRight {
		*f = append(*f, fmt.Errorf(format, args...))
	}
}

func (e entry) faultsOfName() (f faults) {
	group, version, _ := strings.Cut(e.APIVersion, "/")
	hasGroupAndVersion := len(validation.IsDNS1123Subdomain(group)) == 0 && len(validation.IsDNS1035Label(version)) == 0
	f.unless(hasGroupAndVersion, "apiVersion %s is not a group with its version; write one such as example.com/v1", usertext.Quote(e.APIVersion))
	f.unless(kindName.MatchString(e.Kind), "kind %s is not the name of a kind; write it as in a manifest", usertext.Quote(e.Kind))
	f.unless(e.Plural == "" || len(validation.IsDNS1035Label(e.Plural)) == 0,
		"plural %s is not the name of a resource; write it as in `kubectl api-resources`", usertext.Quote(e.Plural))
	return f
}

func (e entry) faultsOfMethod() (f faults) {
	switch {
	case (e.Count == nil) == (e.Switch == nil):
		f.unless(false, "it needs either count or switch, to say how the kind sleeps")
	case e.Count != nil:
		f = faultsOfField("count.path", e.Count.Path)
		count := ptr.Deref(e.Count.Default, 1)
		f.unless(count >= 0 && count <= usertext.MostReplicas, "count.default %d is not from 0 to %d", count, usertext.MostReplicas)
	default:
		f = append(faultsOfField("switch.path", e.Switch.Path), e.Switch.faultsOfValues()...)
	}
	return f
}

func faultsOfField(key string, path Path) (f faults) {
	_, fitsLabel := path.Label()
	f.unless(path.IsWritable(), "%s must lead to a field under /spec, or to an annotation such as /metadata/annotations/example.com~1paused", key)
	f.unless(fitsLabel, "%s does not fit the label that keeps the undo, which takes 63 letters, digits and -_./", key)
	return f
}

func (s switchEntry) faultsOfValues() (f faults) {
	const scalar = "a boolean, a whole number or a short word"
	_, asleepFits := s.Asleep.Label()
	_, awakeFits := cmp.Or(s.Awake, Absent).Label()
	f.unless(asleepFits && s.Asleep != Absent, "switch.asleep must be the value that puts it to sleep: %s", scalar)
	f.unless(awakeFits, "switch.awake must be %s", scalar)
	f.unless(s.Awake == "" || s.Awake != s.Asleep, "switch.awake is the same as switch.asleep")
	if s.Path.IsIn(Path{"metadata"}) && asleepFits {
		f.unless(strings.HasPrefix(string(s.Asleep), `"`), "switch.asleep is read as %s, and an annotation takes only a string; put it in quotes", s.Asleep)
	}
	areTwoWords := len(s.Words) == 2 && word.MatchString(s.Words[0]) && word.MatchString(s.Words[1])
	f.unless(s.Words == nil || areTwoWords, "switch.words must be two words in lower case, such as [running, paused]")
	return f
}

func (e entry) faultsOfStatus() (f faults) {
	status := e.Status
	showsSleep := len(status.Pods) > 0 || status.Asleep != nil || status.FromStatefulSet != nil
	f.unless(showsSleep, "it needs status.pods, status.asleep or status.fromStatefulSet, or offhours could not tell that it sleeps")
	check := func(key string, c *Check) {
		f.unless(c == nil || c.isWhole(), "%s needs either a condition, or a path with one of in and notIn", key)
	}
	check("status.ready", status.Ready)
	check("status.asleep", status.Asleep)
	check("status.finished", status.Finished)
	if update := status.Update; update != nil {
		f.unless(update.Wanted != nil && update.Stable != nil, "status.update needs wanted and stable")
		check("status.update.failed", update.Failed)
	}
	for _, ephemeral := range e.EphemeralData {
		f.unless(len(ephemeral.When) > 0, "each item of ephemeralData needs when")
		for _, c := range ephemeral.When {
			check("each item of ephemeralData.when", &c)
		}
	}
	for _, guard := range e.LeaveAwake {
		f.unless(len(guard.When) > 0 && guard.Because != "", "each item of leaveAwake needs when and because")
		for _, c := range guard.When {
			check("each item of leaveAwake.when", &c)
		}
	}
	return f
}
