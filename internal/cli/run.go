package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/kube-offhours/offhours/internal/cluster"
	"github.com/kube-offhours/offhours/internal/leader"
	"github.com/kube-offhours/offhours/internal/settings"
	"github.com/kube-offhours/offhours/scaler"
)

type runCommand struct {
	*connection
	values                       settings.Values
	metricsAddress, probeAddress string
	leaderElect                  bool
	workers                      int
	logFormat, logLevel          string
}

func newRun(conn *connection) *cobra.Command {
	r := runCommand{connection: conn}
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the controller",
		Long:  "Run the controller. Each flag can also be given as a variable: --default-timezone is OFFHOURS_DEFAULT_TIMEZONE.",
		Example: `  # See what a default schedule would do, from your own machine
  offhours run --dry-run --log-format text --default-namespace-selector env=dev \
    --default-start "Mon-Fri 08:00" --default-stop "20:00" --default-timezone Europe/Berlin`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := settings.FromVariables(cmd.Flags(), os.Getenv); err != nil {
				return err
			}
			return r.run(cmd.Context(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	r.values.Bind(flags)
	flags.StringVar(&r.metricsAddress, "metrics-bind-address", "127.0.0.1:8080", `address of /metrics, or "0" for none`)
	flags.StringVar(&r.probeAddress, "health-probe-bind-address", "127.0.0.1:8081", `address of /healthz and /readyz, or "0" for none`)
	flags.BoolVar(&r.leaderElect, "leader-elect", false, "act only while holding the Lease, so that more than one replica can run")
	flags.IntVar(&r.workers, "workers", settings.DefaultWorkers, "number of scaling writes in flight")
	flags.StringVar(&r.logFormat, "log-format", "json", "json or text")
	flags.StringVar(&r.logLevel, "log-level", "info", "info or debug")
	return cmd
}

func (r *runCommand) run(ctx context.Context, logs io.Writer) error {
	parsed, err := r.values.Parse()
	log, logErr := newLogger(logs, r.logFormat, r.logLevel)
	if r.workers < 1 {
		err = errors.Join(err, fmt.Errorf("--workers %d: it takes at least 1", r.workers))
	}
	if err := errors.Join(err, logErr); err != nil {
		return err
	}
	crlog.SetLogger(log)
	klog.SetLogger(log)

	config, api, err := r.connect()
	if err != nil {
		return err
	}
	options := manager.Options{Logger: log, Metrics: metricsserver.Options{BindAddress: r.metricsAddress}, HealthProbeBindAddress: r.probeAddress}
	if r.leaderElect {
		fence, err := r.newFence(ctx, config, api)
		if err != nil {
			return err
		}
		config.Wrap(fence.Guard)
		options.LeaderElection, options.LeaderElectionReleaseOnCancel = true, true
		options.LeaderElectionID, options.LeaderElectionResourceLockInterface = r.leaseName(), fence
		options.LeaseDuration = new(leader.LeaseDuration)
	}
	mgr, err := manager.New(config, options)
	if err != nil {
		return fmt.Errorf("%w; for a port in use, change --health-probe-bind-address", err)
	}
	err = scaler.Add(mgr, scaler.Options{
		Namespaces: r.values.Namespaces, ExtraKinds: r.values.ExtraKinds, OrderTimeout: r.values.OrderTimeout, DryRun: r.values.DryRun,
		Defaults: r.values.Defaults, DefaultNamespaceSelector: r.values.DefaultNamespaceSelector,
		DefaultsSince: r.defaultsSince(ctx, api, parsed), Workers: r.workers,
	})
	if err := errors.Join(err, mgr.AddHealthzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	log.Info("Starting", "version", currentVersion(), "server", config.Host, "dryRun", r.values.DryRun)
	go returnMemory(ctx)
	return mgr.Start(ctx)
}

func newLogger(out io.Writer, format, level string) (logr.Logger, error) {
	// client-go's tracing begins at verbosity 4, and would drown ours.
	levels := map[string]slog.Level{"info": slog.LevelInfo, "debug": -3}
	lowest, ok := levels[level]
	if !ok {
		return logr.Logger{}, fmt.Errorf("--log-level %q: write info or debug", level)
	}
	switch options := (&slog.HandlerOptions{Level: lowest}); format {
	case "json":
		return logr.FromSlogHandler(slog.NewJSONHandler(out, options)), nil
	case "text":
		return logr.FromSlogHandler(slog.NewTextHandler(out, options)), nil
	default:
		return logr.Logger{}, fmt.Errorf("--log-format %q: write json or text", format)
	}
}

// leaseName keeps a dry run from taking the lead away from the real controller.
func (r *runCommand) leaseName() string {
	if r.values.DryRun {
		return settings.Name + "-dry-run"
	}
	return settings.Name
}

func (r *runCommand) newFence(ctx context.Context, config *rest.Config, api *cluster.Client) (*leader.Fence, error) {
	leases := coordinationv1.Resource("leases")
	for _, access := range []cluster.Access{
		{Resource: leases, Namespace: r.controllerNamespace, Name: r.leaseName(), Verbs: []string{"get", "update"}},
		{Resource: leases, Namespace: r.controllerNamespace, Verbs: []string{"create"}},
	} {
		if err := api.Require(ctx, access); err != nil {
			return nil, fmt.Errorf("--leader-elect: %w", err)
		}
	}
	host, _ := os.Hostname()
	const renewDeadline = 10 * time.Second // controller-runtime's
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, r.controllerNamespace, r.leaseName(),
		resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())}, rest.CopyConfig(config), renewDeadline)
	if err != nil {
		return nil, fmt.Errorf("--leader-elect: %w", err)
	}
	return &leader.Fence{Interface: lock, Clock: clock.RealClock{}}, nil
}

// defaultsSince dates the defaults by the ConfigMap, if that is where they come from.
func (r *runCommand) defaultsSince(ctx context.Context, api *cluster.Client, running settings.Settings) time.Time {
	ctx, cancel := context.WithTimeout(ctx, cluster.RequestTimeout)
	defer cancel()
	installed, err := settings.Installed(ctx, api, r.controllerNamespace)
	if err != nil || !installed.Config.Defaults.Equal(running.Config.Defaults) {
		return time.Time{}
	}
	return installed.Config.DefaultsSince
}
