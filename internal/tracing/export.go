// Package tracing makes OpenTelemetry spans for turns, sends and summaries. No
// span holds conversation text, a path, a query or a credential.
package tracing

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"strings"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// An Exporter sends spans over OTLP in the background. When its queue is full,
// spans are dropped, so that no turn waits. A nil Exporter is one that is off.
type Exporter struct {
	provider *sdk.TracerProvider
}

// FromEnvironment starts an exporter if the standard OTEL_* variables name an
// endpoint, and returns nil if not. It sends the SDK's own errors to the log.
func FromEnvironment(version string, log *slog.Logger) (*Exporter, error) {
	if !wanted() {
		return nil, nil
	}
	if setting("PROTOCOL") == "grpc" {
		log.Warn("traces are off: OTLP over gRPC is not supported; set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf and the collector's HTTP endpoint")
		return nil, nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("traces could not be exported", "error", err.Error()) }))
	otel.SetLogger(logr.New(&settingErrors{log}))
	exporter, err := otlptracehttp.New(context.Background())
	if err != nil {
		return nil, err
	}
	service, err := resource.New(context.Background(), resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "turnmend"), attribute.String("service.version", version)), resource.WithFromEnv())
	if err != nil {
		log.Warn("OTEL_RESOURCE_ATTRIBUTES is partly unreadable", "error", err.Error())
	}
	return &Exporter{sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))}, nil
}

func wanted() bool {
	disabled := strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || strings.EqualFold(os.Getenv("OTEL_TRACES_EXPORTER"), "none")
	return setting("ENDPOINT") != "" && !disabled
}

// setting returns the exporter's variable for traces, or else the one for all signals.
func setting(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

// Provider returns what a proxy makes its spans with, or nil.
func (e *Exporter) Provider() trace.TracerProvider {
	if e == nil {
		return nil
	}
	return e.provider
}

// Close sends the spans that are queued, for as long as ctx allows.
func (e *Exporter) Close(ctx context.Context) error {
	if e == nil {
		return nil
	}
	return e.provider.Shutdown(ctx)
}

// settingErrors logs what the SDK finds wrong with a variable. The details are
// left out, since they quote values such as the collector's API key.
type settingErrors struct{ log *slog.Logger }

func (s *settingErrors) Error(_ error, problem string, _ ...any) {
	s.log.Warn("an OTEL_ variable is not valid", "problem", problem)
}

func (s *settingErrors) Init(logr.RuntimeInfo)          {}
func (s *settingErrors) Enabled(int) bool               { return false }
func (s *settingErrors) Info(int, string, ...any)       {}
func (s *settingErrors) WithValues(...any) logr.LogSink { return s }
func (s *settingErrors) WithName(string) logr.LogSink   { return s }
