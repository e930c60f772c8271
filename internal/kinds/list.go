package kinds

import (
	"slices"
	"strings"
)

// The parts of the Catalogue that other packages need.
var (
	// BuiltInWorkloads sleep without --extra-kinds.
	BuiltInWorkloads = where(func(k *Kind) bool { return k.Source == BuiltIn && k.Role == Workload })
	// AlwaysWatched is the workloads and autoscalers that take no setting.
	AlwaysWatched = where(func(k *Kind) bool { return k.Source != Extra && k.Role != Namespace })
	// InheritingByDefault is the default value of offhours/kinds.
	InheritingByDefault = where(func(k *Kind) bool { return k.InheritsByDefault })
)

func where(wanted func(*Kind) bool) []*Kind {
	return slices.DeleteFunc(slices.Clone(Catalogue), func(k *Kind) bool { return !wanted(k) })
}

// Named returns the first of the kinds that has this name, or nil.
func Named(kinds []*Kind, name string) *Kind {
	for _, kind := range kinds {
		if kind.IsCalled(name) {
			return kind
		}
	}
	return nil
}

// NamesOf returns each kind's Name.
func NamesOf(kinds []*Kind) (names []string) {
	for _, kind := range kinds {
		names = append(names, kind.Name)
	}
	return names
}

// Choices tells someone who has named a wrong kind what to write.
func Choices() string {
	return strings.Join(NamesOf(BuiltInWorkloads), ", ") + " or one of --extra-kinds"
}
