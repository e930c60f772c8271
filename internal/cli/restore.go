package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kube-offhours/offhours/internal/command/inspect"
	"github.com/kube-offhours/offhours/internal/command/restore"
	"github.com/kube-offhours/offhours/internal/engine/kinds"
	"github.com/kube-offhours/offhours/internal/engine/workload"
	"github.com/kube-offhours/offhours/internal/view"
)

func (a *app) newRestore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore [KIND/NAME...]",
		Short: "Undo all that offhours has changed, without the controller",
		Long: "Give workloads, CronJobs and autoscalers back as they were, and remove offhours' labels. It needs no controller.\n" +
			"Stop the controller first, or it puts them back to sleep. Annotations stay.",
		Example: `  # See what would change
  offhours restore -A --dry-run

  # Uninstall
  kubectl delete -f manifests/install.yaml
  offhours restore -A`,
	}
	t := a.newTarget(cmd).withAllNamespaces(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "show what would change, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scope, err := t.scope(cmd, args)
		if err != nil {
			return err
		}
		found, err := restore.Find(cmd.Context(), scope)
		if err != nil {
			return err
		}
		if len(found.Groups) == 0 && scope.Namespace != "" { // a typo must not look like success
			if _, err := scope.API.Fetch(cmd.Context(), kinds.Namespaces, workload.NamespaceRef(scope.Namespace)); apierrors.IsNotFound(err) {
				return err
			}
		}
		for _, skipped := range found.Skipped {
			t.note("skipped: " + skipped.Error())
		}
		outcomes, summary := found.Preview(cmd.Context(), scope.API), "Would restore %s (dry run)"
		if len(outcomes) > 0 {
			t.warnOfController(inspect.FindController(cmd.Context(), scope))
		}
		if !*dryRun {
			outcomes, summary = found.Restore(cmd.Context(), scope.API), "Restored %s"
		}
		err = t.showOutcomes(outcomes, found.Failed, summary)
		if len(found.Denied) > 0 {
			t.note("left out the optional kinds that you may not list: " + strings.Join(found.Denied, ", "))
		}
		return err
	}
	return cmd
}

func (t *target) warnOfController(controller view.Controller) {
	switch {
	case controller.DryRun || controller.Activity == view.Stopped:
	case controller.Activity == view.Running:
		t.warn(fmt.Sprintf("a controller is running in namespace %s, and will put these back to sleep; uninstall it first, or use `%s wake`",
			controller.Namespace, t.name))
	case controller.Unknown == "":
		t.warn(fmt.Sprintf("a controller is installed in namespace %s; if it is running, it will put these back to sleep", controller.Namespace))
	}
}

func (t *target) showOutcomes(outcomes []restore.Outcome, failures []error, summary string) error {
	var rows [][]cell
	for _, outcome := range outcomes {
		if outcome.Change != "" {
			rows = append(rows, t.columns(text("%s", outcome.Ref.Namespace), text("%s", outcome.Ref), cell{outcome.Change, green}))
		}
		if outcome.Warning != "" {
			t.warn(outcome.Warning)
		}
		if outcome.Err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", t.subject(outcome.Ref), outcome.Err))
		}
	}
	t.out.table(rows)
	if len(rows) > 0 {
		t.out.line(text(summary, count(len(rows), "object")))
	} else if len(failures) == 0 {
		t.out.line(text("Nothing to restore"))
	}
	for _, failure := range failures {
		t.fail(failure)
	}
	if len(failures) > 0 {
		return errReported
	}
	return nil
}
