package cli

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// server is the flags that `run` and `waker` share.
type server struct {
	metricsAddress, probeAddress string
	logFormat, logLevel          string
}

func (s *server) bind(flags *pflag.FlagSet, metricsAddress, probeAddress string) {
	flags.StringVar(&s.metricsAddress, "metrics-bind-address", metricsAddress, `address of /metrics, or "0" for none`)
	flags.StringVar(&s.probeAddress, "health-probe-bind-address", probeAddress, `address of /healthz and /readyz, or "0" for none`)
	flags.StringVar(&s.logFormat, "log-format", "json", "json or text")
	flags.StringVar(&s.logLevel, "log-level", "info", "info or debug")
}

// startLogging has the libraries log through the same logger.
func (s *server) startLogging(out io.Writer) (logr.Logger, error) {
	log, err := newLogger(out, s.logFormat, s.logLevel)
	if err == nil {
		crlog.SetLogger(log)
		klog.SetLogger(log)
	}
	return log, err
}

func (s *server) managerOptions(log logr.Logger) manager.Options {
	return manager.Options{Logger: log, Metrics: metricsserver.Options{BindAddress: s.metricsAddress}, HealthProbeBindAddress: s.probeAddress}
}

func newManager(config *rest.Config, options manager.Options) (manager.Manager, error) {
	mgr, err := manager.New(config, options)
	if err != nil {
		return nil, fmt.Errorf("%w; for a port in use, change --health-probe-bind-address", err)
	}
	return mgr, mgr.AddHealthzCheck("ping", healthz.Ping)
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
