package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kube-offhours/offhours/internal/base/usertext"
)

// definedSignals is the names that offhours/awake-while may have. The zero value allows any, for a command that has not
// read the controller's settings.
type definedSignals struct {
	areKnown bool
	names    []string
}

// WithSignals returns the Defaults of a controller that has these signals and no others.
func (d Defaults) WithSignals(names []string) (Defaults, error) {
	d.signals = definedSignals{areKnown: true, names: slices.Sorted(slices.Values(names))}
	// ParseDefaults has reported a value that is no list of names.
	named, _ := parseSignals(d.values[AwakeWhile])
	if err := d.signals.check(named); err != nil {
		return d, Fault{Setting: Setting{AwakeWhile, d.values[AwakeWhile], FromController}, Cause: err}
	}
	return d, nil
}

// LongestSignalName leaves room in the label offhours/used-by.
const LongestSignalName = 50

// IsSignalName reports whether a signal can have this name.
func IsSignalName(name string) bool {
	return len(name) <= LongestSignalName && len(validation.IsDNS1123Label(name)) == 0 && name != "none"
}

func (d *draft) readAwakeWhile(setting Setting) (err error) {
	if d.AwakeWhile, err = parseSignals(setting.Value); err != nil {
		return err
	}
	return d.signals.check(d.AwakeWhile)
}

func parseSignals(text string) ([]string, error) {
	names, err := parseList(strings.ToLower(text), ",; ", "name a signal such as traefik")
	if slices.ContainsFunc(names, func(name string) bool { return !IsSignalName(name) }) {
		return nil, errors.New("it takes only names of signals, such as traefik, or none; a query belongs in the controller's --signals")
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (s definedSignals) check(names []string) error {
	for _, name := range names {
		switch {
		case !s.areKnown, slices.Contains(s.names, name):
		case len(s.names) == 0:
			return errors.New("there are no signals, as the controller has no --prometheus-url; have that set, or write none")
		default:
			return s.unknown(name)
		}
	}
	return nil
}

func (s definedSignals) unknown(name string) error {
	if nearest, edits := usertext.Nearest(name, s.names); edits <= 2 {
		return fmt.Errorf("there is no signal %s; did you mean %s?", name, nearest)
	}
	return fmt.Errorf("there is no signal %s; write one of %s, or have it added to the controller's --signals", name, strings.Join(s.names, ", "))
}
