package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kube-offhours/offhours/internal/command/manifest"
)

func (a *app) newCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check -f FILE...",
		Short: "Find mistakes in the annotations of manifests",
		Long:  "Find every mistake in the offhours annotations of manifests, with its file and line. It needs no cluster.\nThe exit status is 1 if there is an error; warnings do not count.",
		Example: `  # All YAML and JSON files below a folder
  offhours check -f deploy/

  # What Helm or kustomize would apply
  helm template shop ./chart | offhours check -f -`,
	}
	t := (&target{app: a}).withFiles(cmd)
	t.bindNamespace(cmd)
	cmd.Flag("namespace").Usage = `namespace of the objects that name none (default "default")`
	cmd.Flag("filename").Usage = "file or folder to check, or - for standard input; may be repeated"
	var output format
	output.bind(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if t.files = append(t.files, args...); len(t.files) == 0 {
			return errors.New("say what to check: -f FILE, -f FOLDER, or -f - for standard input")
		}
		set, err := t.readFiles(cmd)
		if err != nil {
			return err
		}
		set.Advise(t.clock.Now())
		set.AdviseOnBackups(cmd.Context(), t.clock.Now())
		if output != forPeople {
			err = t.out.encode(output, append([]manifest.Finding{}, set.Findings...))
		} else {
			showFindings(t.out, set.Findings)
			t.out.line(text("%s, %d with offhours annotations: %s, %s", count(set.Objects, "object"), set.Annotated,
				count(set.Count(manifest.Error), "error"), count(set.Count(manifest.Warning), "warning")))
		}
		if err == nil && set.Count(manifest.Error) > 0 {
			return errReported
		}
		return err
	}
	return cmd
}

// showFindings writes them in the form that editors and CI systems know from compilers.
func showFindings(out screen, findings []manifest.Finding) {
	colours := map[manifest.Severity]colour{manifest.Error: red, manifest.Warning: yellow}
	for _, f := range manifest.Fold(findings) {
		if f.Object != "" {
			f.Message = f.Object + ": " + f.Message
		}
		out.line(cell{fmt.Sprintf("%s:%d: ", f.File, f.Line), bold}, cell{string(f.Severity) + ": ", colours[f.Severity]}, cell{text: f.Message})
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
