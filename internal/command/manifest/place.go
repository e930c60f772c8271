package manifest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kube-offhours/offhours/internal/engine/policy"
)

var (
	annotationsField = regexp.MustCompile(`(?i)annotations?$`)
	labelsField      = regexp.MustCompile(`(?i)(labels|labels\.pairs|selector)$`)
	podAnnotations   = regexp.MustCompile(`(?i)(\bpod[._]?annotations|\b(spec\.template|jobTemplate)\.metadata\.annotations)$`)

	// besideAnnotations is where a slip of the indentation or a typo puts annotations.
	besideAnnotations = []string{"", "annotations", "metadata", "metadata.annotation", "spec.annotations"}
)

// A place is the names of the fields that lead to a mapping, without the positions in lists.
type place []string

func (p place) String() string { return strings.Join(p, ".") }

func (p place) holdsAnnotations() bool {
	return len(p) > 0 && annotationsField.MatchString(p[len(p)-1])
}

func (p place) holdsLabels() bool { return labelsField.MatchString(p.String()) }

// isNeverRead reports whether the place holds labels or the annotations of pods, which offhours reads under no tool.
func (p place) isNeverRead() bool { return p.holdsLabels() || podAnnotations.MatchString(p.String()) }

// holdsJobAnnotations reports whether the place holds the annotations that a CronJob gives to its Jobs.
func (p place) holdsJobAnnotations() bool {
	return strings.HasSuffix(p.String(), "jobTemplate.metadata.annotations")
}

func (p place) isBesideAnnotations() bool { return slices.Contains(besideAnnotations, p.String()) }

// sourceOf guesses whether annotations that are handed to a tool end up on a workload or on a Namespace.
func (p place) sourceOf(annotations policy.Annotations) policy.Source {
	hasKeyOfNamespaces := slices.ContainsFunc(policy.Definitions, func(d policy.Definition) bool {
		_, isGiven := annotations[d.Key]
		return isGiven && !slices.Contains(d.Places, policy.FromWorkload)
	})
	if hasKeyOfNamespaces || slices.Contains(p, "managedNamespaceMetadata") {
		return policy.FromNamespace
	}
	return policy.FromWorkload
}
