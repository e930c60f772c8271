package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/kube-offhours/offhours/internal/decide"
	"github.com/kube-offhours/offhours/internal/override"
	"github.com/kube-offhours/offhours/internal/overview"
	"github.com/kube-offhours/offhours/internal/usertext"
)

const pollEvery = time.Second

var overrideHelp = map[override.Action]struct{ short, more, example string }{
	override.Wake: {
		"Wake workloads, or keep them awake, for a while",
		"Unless told, that lasts 2 hours, or until the next stop where there is no start. It writes offhours/awake-until.",
		`  # Get an app back tonight, with all that it names in offhours/after
  offhours wake deployment/web --until 23:00

  # In a night job: wake a namespace, and fail unless it gets ready
  offhours wake --all -n preview --for 30m --wait`,
	},
	override.Sleep: {
		"Put workloads to sleep now",
		"Unless told, that lasts until the next start. It writes offhours/asleep-until.",
		`  # Done for today
  offhours sleep deployment/web

  # Nobody needs this namespace for two weeks
  offhours sleep --all -n staging --for 2w`,
	},
	override.Resume: {
		"End a wake or a sleep, and go back to the schedule",
		"It removes offhours/awake-until and offhours/asleep-until.",
		`  # One workload, or every override in a namespace
  offhours resume deployment/web
  offhours resume --all -n staging`,
	},
}

type overrideCommand struct {
	*target
	request                override.Request
	length, until, timeout string
	wait                   bool
	output                 format
}

func (a *app) newOverride(action override.Action) *cobra.Command {
	help := overrideHelp[action]
	cmd := &cobra.Command{Use: string(action) + " (KIND/NAME... | --all)", Short: help.short, Long: help.short + ".\n" + help.more, Example: help.example}
	c := &overrideCommand{target: a.newTarget(cmd), request: override.Request{Action: action}}
	c.output.bind(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.request.All, "all", false, "the whole namespace")
	flags.BoolVar(&c.wait, "wait", false, "wait until the pods are ready or gone, and fail if they are not")
	flags.StringVar(&c.timeout, "timeout", "10m", "how long --wait waits")
	if action != override.Resume {
		flags.StringVar(&c.length, "for", "", "how long it lasts, such as 30m, 2h or 1d")
		flags.StringVar(&c.until, "until", "", `when it ends, on your own clock: 23:00, "Mon 08:00" or 2027-01-15T23:00`)
	}
	cmd.RunE = c.run
	return cmd
}

func (c *overrideCommand) run(cmd *cobra.Command, args []string) error {
	timeout, err := parseLength("timeout", c.timeout)
	if err := errors.Join(err, c.completeRequest(len(args) > 0 || c.selector != "")); err != nil {
		return err
	}
	scope, err := c.scope(cmd, args)
	if err != nil {
		return err
	}
	result, err := override.Write(cmd.Context(), scope, c.request)
	c.note(result.Notes...)
	if c.output == forPeople {
		c.showEdits(result, err)
	}
	if err != nil {
		return err
	}

	var review override.Review
	if c.wait {
		review, err = c.follow(cmd.Context(), result, timeout)
	} else {
		review, err = result.Settle(cmd.Context())
	}
	if review.Snapshot == nil {
		return err
	}
	if c.output != forPeople {
		err = errors.Join(err, c.out.encode(c.output, review.Rows))
	} else if len(review.Rows) > 0 {
		c.out.line()
		c.tabulate(review.Rows)
	}
	c.warn(review.Warnings...)
	return err
}

func (c *overrideCommand) completeRequest(namesSome bool) (err error) {
	switch now := c.clock.Now(); {
	case namesSome && c.request.All:
		return errors.New("--all is for the whole namespace; leave it out to name workloads or to select them with -l")
	case !namesSome && !c.request.All:
		return fmt.Errorf("name the workloads to %s, such as deployment/web, or select them with -l, or else pass --all", c.request.Action)
	case c.length != "" && c.until != "":
		return errors.New("pass either --for or --until")
	case c.length != "":
		var length time.Duration
		length, err = parseLength("for", c.length)
		c.request.Until = now.Add(length)
	case c.until != "":
		if c.request.Until, err = parseMoment("until", c.until, now); err == nil && !c.request.Until.After(now) {
			return fmt.Errorf("--until %s is in the past", usertext.Quote(c.until))
		}
	}
	return err
}

func (c *overrideCommand) showEdits(result *override.Result, err error) {
	for _, edit := range result.Edits {
		c.out.line(text("%s: %s", edit.Object.Ref, cmp.Or(edit.Outcome(result.Action, c.clock.Now()), "override removed")))
	}
	if len(result.Edits) == 0 && err == nil {
		c.out.line(text("Nothing to change"))
	}
}

// follow shows each step until all workloads have arrived. It outlasts a request that fails.
func (c *overrideCommand) follow(ctx context.Context, result *override.Result, timeout time.Duration) (last override.Review, _ error) {
	began, deadline := c.clock.Now(), c.clock.After(timeout)
	shown := map[decide.Ref]string{}
	for review, err := result.Settle(ctx); ; review, err = result.Review(ctx) {
		if err == nil {
			var underway []string
			last = review
			if underway, err = c.showProgress(review.Rows, shown, c.clock.Since(began)); err != nil || len(underway) == 0 {
				return last, err
			}
			err = errors.New(usertext.Some(underway))
		}
		select {
		case <-ctx.Done():
			return last, errors.New("interrupted; the override stays")
		case <-deadline:
			return last, fmt.Errorf("timed out after %s: %w", overview.Roughly(timeout), err)
		case <-c.clock.After(pollEvery):
		}
	}
}

// showProgress fails for a workload that cannot arrive. With --all, those that are left out on purpose only get a warning.
func (c *overrideCommand) showProgress(rows []overview.Row, shown map[decide.Ref]string, elapsed time.Duration) (underway []string, _ error) {
	for _, row := range rows {
		if obstacle := c.request.Obstacle(row); obstacle != "" {
			if !c.request.All || obstacle == row.Ignored {
				return nil, fmt.Errorf("there is no use in waiting for %s", row.Ref)
			}
			continue
		}
		words := row.Progress.Words
		if row.Progress.Tone != overview.Done {
			underway = append(underway, fmt.Sprintf("%s is %s", row.Ref, words))
		}
		if shown[row.Ref] != words {
			shown[row.Ref] = words
			c.err.line(cell{fmt.Sprintf("%6s  ", elapsed.Round(time.Second)), faint}, text("%s: ", row.Ref), phraseCell(row.Progress))
		}
	}
	return underway, nil
}
