package manifest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kube-offhours/offhours/internal/base/holidays"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/policy"
)

const repository = "../../.."

var (
	yamlBlock        = regexp.MustCompile("(?ms)^ *```yaml\n(.*?)^ *```")
	inlineAnnotation = regexp.MustCompile("`((offhours/[a-z-]+): [^`]+)`")
	annotateCommand  = regexp.MustCompile(`(offhours/[a-z-]+)=("[^"]*"|'[^']*'|[^\s` + "`" + `]+)`)
)

// recipesIn returns the YAML in a page that is meant for offhours, and each annotation that stands in its text or its commands.
func recipesIn(page string) (recipes []string) {
	for _, block := range yamlBlock.FindAllStringSubmatch(page, -1) {
		if strings.Contains(block[1], policy.Prefix) || strings.Contains(block[1], holidays.ConfigMapName) {
			recipes = append(recipes, strings.Split(block[1], "\n---\n")...)
		}
	}
	for _, match := range inlineAnnotation.FindAllStringSubmatch(page, -1) {
		if slices.Contains(policy.Keys, policy.Key(match[2])) {
			recipes = append(recipes, match[1])
		}
	}
	for _, match := range annotateCommand.FindAllStringSubmatch(page, -1) {
		if slices.Contains(policy.Keys, policy.Key(match[1])) {
			recipes = append(recipes, fmt.Sprintf("%s: %q", match[1], strings.Trim(match[2], `"'`)))
		}
	}
	return recipes
}

// completed adds what a page leaves out of a recipe: the object around it, and the workloads and Services that it names.
func completed(t *testing.T, recipe string) string {
	t.Helper()
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(recipe), &o.Object); err != nil {
		t.Fatalf("%v in:\n%s", err, recipe)
	}
	if isOnlyAnnotations := o.GetKind() == "" && o.Object["metadata"] == nil; isOnlyAnnotations {
		o.Object = map[string]any{"metadata": map[string]any{"annotations": o.Object}}
	}
	annotations := policy.Pick(o.GetAnnotations())
	kind := "Deployment"
	if (place{}).sourceOf(annotations) == policy.FromNamespace {
		kind = "Namespace"
	}
	o.SetKind(cmp.Or(o.GetKind(), kind))
	o.SetName(cmp.Or(o.GetName(), "recipe"))
	if known := kinds.Named(kinds.Catalogue, o.GetKind()); known != nil {
		o.SetAPIVersion(known.GVK.GroupVersion().String())
	}
	o.SetAPIVersion(cmp.Or(o.GetAPIVersion(), "v1"))
	text, err := yaml.Marshal(o.Object)
	if err != nil {
		t.Fatal(err)
	}

	documents := []string{string(text)}
	for _, target := range strings.FieldsFunc(annotations[policy.After], isSeparator) {
		kindName, name, _ := strings.Cut(target, "/")
		gvk := kinds.Named(kinds.Catalogue, kindName).GVK
		documents = append(documents, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}}\n", gvk.GroupVersion(), gvk.Kind, name))
	}
	for _, name := range strings.FieldsFunc(annotations[policy.WakeOn], func(r rune) bool { return isSeparator(r) || r == '*' }) {
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: a}, ports: [{port: 80}]}}\n", name))
	}
	return strings.Join(documents, "---\n")
}

func isSeparator(r rune) bool { return r == ',' || r == ' ' }

func TestEveryRecipeInTheDocsPassesCheck(t *testing.T) {
	pages, err := filepath.Glob(repository + "/docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, path := range append(pages, repository+"/README.md") {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, recipe := range recipesIn(string(page)) {
			set := read(t, completed(t, recipe))
			set.Advise(time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC))
			for _, finding := range set.Findings {
				t.Errorf("%s: %s, in:\n%s", filepath.Base(path), finding.Message, recipe)
			}
			checked++
		}
	}
	if checked < 20 {
		t.Errorf("only %d recipes were found", checked)
	}
}
