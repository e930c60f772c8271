package policy

import (
	"slices"
	"strings"

	"github.com/kube-offhours/offhours/internal/usertext"
)

// Prefix begins every annotation and label of offhours.
const Prefix = "offhours/"

// Key is the full name of an annotation.
type Key string

// The annotations.
const (
	Start         Key = Prefix + "start"
	Stop          Key = Prefix + "stop"
	Timezone      Key = Prefix + "timezone"
	StartReplicas Key = Prefix + "start-replicas"
	StopReplicas  Key = Prefix + "stop-replicas"
	Holidays      Key = Prefix + "holidays"
	Grace         Key = Prefix + "grace"
	AwakeUntil    Key = Prefix + "awake-until"
	AsleepUntil   Key = Prefix + "asleep-until"
	Exclude       Key = Prefix + "exclude"
	After         Key = Prefix + "after"
	Kinds         Key = Prefix + "kinds"
)

var (
	// Keys lists all annotations. Timezone comes before the overrides, which are read in it.
	Keys = []Key{Start, Stop, Timezone, StartReplicas, StopReplicas, Holidays, Grace, AwakeUntil, AsleepUntil, Exclude, After, Kinds}
	// DefaultKeys lists those that have a --default-<key> flag.
	DefaultKeys = []Key{Start, Stop, Timezone, StartReplicas, StopReplicas, Holidays, Grace, Exclude, Kinds}

	synonyms = map[string]Key{"tz": Timezone, "zone": Timezone, "end": Stop, "replicas": StartReplicas, "depends-on": After}
)

// Name is the key without its prefix.
func (k Key) Name() string { return string(k[len(Prefix):]) }

// Flag is the name of the controller's flag that gives the key a default.
func (k Key) Flag() string { return "default-" + k.Name() }

// IsOverride tells whether the key is awake-until or asleep-until.
func (k Key) IsOverride() bool { return k == AwakeUntil || k == AsleepUntil }

func (k Key) isKnown() bool { return slices.Contains(Keys, k) }

// meant returns the known key that is nearest to k.
func (k Key) meant() Key {
	if key, ok := synonyms[strings.ToLower(k.Name())]; ok {
		return key
	}
	names := make([]string, len(Keys))
	for i, key := range Keys {
		names[i] = key.Name()
	}
	nearest, _ := usertext.Nearest(k.Name(), names)
	return Key(Prefix + nearest)
}

// Annotations is the offhours annotations of an object, unknown ones too.
type Annotations map[Key]string

// IsOurs tells whether an annotation is meant for offhours. Kubernetes allows capitals in the prefix.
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
