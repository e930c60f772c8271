package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// usageTemplate is cobra's, with ownFlags to list the flags.
func usageTemplate(root *cobra.Command) string {
	return strings.NewReplacer(".LocalFlags.FlagUsages", "ownFlags .LocalFlags", ".InheritedFlags.FlagUsages", "ownFlags .InheritedFlags").
		Replace(root.UsageTemplate()) +
		fmt.Sprintf("\nEach command takes kubectl's --kubeconfig, --context, --as, --as-group, --server, --token,\n"+
			"--request-timeout and the rest; \"%s options\" lists them.\n", root.DisplayName())
}

// ownFlags leaves out kubectl's flags, which would bury the command's own.
func (a *app) ownFlags(flags *pflag.FlagSet) string {
	own := pflag.NewFlagSet(ownName, pflag.ContinueOnError)
	flags.VisitAll(func(flag *pflag.Flag) {
		if a.kubectlFlags.Lookup(flag.Name) != flag {
			own.AddFlag(flag)
		}
	})
	return usagesOf(own)
}

// usagesOf shows a boolean flag as people type it. pflag adds "[=true|false]" to each.
func usagesOf(flags *pflag.FlagSet) string {
	shown := pflag.NewFlagSet(ownName, pflag.ContinueOnError)
	flags.VisitAll(func(flag *pflag.Flag) {
		copied := *flag
		if flag.Value.Type() == "bool" {
			copied.Value = withoutArgument{flag.Value}
		}
		shown.AddFlag(&copied)
	})
	return shown.FlagUsages()
}

// withoutArgument hides the method by which pflag decides to show a boolean's values.
type withoutArgument struct{ pflag.Value }

func (a *app) newOptions() *cobra.Command {
	return &cobra.Command{
		Use:   "options",
		Short: "List kubectl's connection flags, which each command takes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), usagesOf(a.kubectlFlags))
			return err
		},
	}
}
