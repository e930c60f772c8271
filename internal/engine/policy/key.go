package policy

import (
	"slices"
	"strings"

	"github.com/kube-offhours/offhours/internal/base/usertext"
)

// Prefix begins every annotation and label of offhours.
const Prefix = "offhours/"

// Key is the full name of an annotation.
type Key string

// The keys of the Definitions, in their order.
var (
	Keys = keysWhere(func(Definition) bool { return true })
	// DefaultKeys have a --default-<key> flag.
	DefaultKeys = keysWhere(Definition.HasDefault)
	// TimeKeys say when, or whether, the schedule fires.
	TimeKeys = keysWhere(func(d Definition) bool { return d.SetsTimes })
	triggers = keysWhere(func(d Definition) bool { return d.triggers })
)

func keysWhere(wanted func(Definition) bool) (keys []Key) {
	for _, definition := range Definitions {
		if wanted(definition) {
			keys = append(keys, definition.Key)
		}
	}
	return keys
}

// HasDefault reports whether the controller has a --default flag for the key.
func (d Definition) HasDefault() bool { return slices.Contains(d.Places, FromController) }

// Name is the key without its prefix.
func (k Key) Name() string { return string(k[len(Prefix):]) }

// Flag is the name of the controller's flag that gives the key a default.
func (k Key) Flag() string { return "default-" + k.Name() }

// IsOverride reports whether the key is awake-until or asleep-until.
func (k Key) IsOverride() bool { return k == AwakeUntil || k == AsleepUntil }

func (k Key) definition() (Definition, bool) {
	if i := slices.Index(Keys, k); i >= 0 {
		return Definitions[i], true
	}
	return Definition{}, false
}

// meant returns the known key that is nearest to k.
func (k Key) meant() Key {
	var names []string
	for _, definition := range Definitions {
		if slices.Contains(definition.synonyms, strings.ToLower(k.Name())) {
			return definition.Key
		}
		names = append(names, definition.Key.Name())
	}
	nearest, _ := usertext.Nearest(k.Name(), names)
	return Key(Prefix + nearest)
}

// Annotations is the offhours annotations of an object, unknown ones too.
type Annotations map[Key]string

// IsOurs reports whether an annotation is meant for offhours. Kubernetes allows capitals in the prefix.
func IsOurs(name string) bool {
	return len(name) >= len(Prefix) && strings.EqualFold(name[:len(Prefix)], Prefix)
}

// Pick returns the offhours annotations among all of an object's.
func Pick(all map[string]string) Annotations {
	var ours Annotations
	for name, value := range all {
		if IsOurs(name) {
			if ours == nil {
				ours = Annotations{}
			}
			ours[Key(name)] = value
		}
	}
	return ours
}

func (a Annotations) hasAny(keys ...Key) bool {
	return slices.ContainsFunc(keys, func(key Key) bool {
		_, ok := a[key]
		return ok
	})
}

// DownscalerCountKey is the annotation in which kube-downscaler and GoKubeDownscaler keep what a wake has to restore.
const DownscalerCountKey = "downscaler/original-replicas"

// HasDownscalerCount reports whether an object still carries a downscaler's saved count. A workload at 0 that has one is not
// parked: it waits for `offhours migrate`, or for that tool. kube-green leaves no mark on a workload.
func HasDownscalerCount(annotations map[string]string) bool {
	return annotations[DownscalerCountKey] != ""
}
