package tracing

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/diagnostics"
)

func start(t *testing.T, environment map[string]string) (*Exporter, *bytes.Buffer) {
	t.Helper()
	for _, name := range []string{"OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_SDK_DISABLED", "OTEL_TRACES_EXPORTER"} {
		t.Setenv(name, "")
	}
	for name, value := range environment {
		t.Setenv(name, value)
	}
	var log bytes.Buffer
	exporter, err := FromEnvironment("v1", slog.New(slog.NewJSONHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	return exporter, &log
}

func exportOneSpan(e *Exporter) {
	NewTracer(e.Provider()).Request(http.Header{}, time.Now()).EndRequest(diagnostics.Exchange{Kind: diagnostics.KindTurn})
	_ = e.Close(context.Background()) // a failure is logged
}

func TestTracesAreOffWithoutAUsableEndpoint(t *testing.T) {
	const endpoint, address = "OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:1"
	for _, environment := range []map[string]string{
		{"OTEL_SERVICE_NAME": "x"},
		{endpoint: address, "OTEL_SDK_DISABLED": "TRUE"},
		{endpoint: address, "OTEL_TRACES_EXPORTER": "none"},
		{endpoint: address, "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"},
	} {
		if exporter, _ := start(t, environment); exporter.Provider() != nil {
			t.Errorf("traces are on with %v", environment)
		}
	}
}

func TestSpansReachTheEndpoint(t *testing.T) {
	got := make(chan string, 1)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- r.URL.Path + " " + r.Header.Get("X-Team") + " " + string(body)
	}))
	defer collector.Close()
	exporter, _ := start(t, map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL, "OTEL_EXPORTER_OTLP_HEADERS": "x-team=sre", "OTEL_SERVICE_NAME": "edge-proxy",
	})
	exportOneSpan(exporter)
	if len(got) == 0 {
		t.Fatal("nothing was exported")
	}
	if text := <-got; !strings.HasPrefix(text, "/v1/traces sre ") || !strings.Contains(text, "turnmend turn") || !strings.Contains(text, "edge-proxy") {
		t.Errorf("the collector got %q", text)
	}
}

func TestErrorsGoToTheLogWithoutSecrets(t *testing.T) {
	collector := httptest.NewServer(http.NotFoundHandler())
	defer collector.Close()
	exporter, log := start(t, map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL, "OTEL_EXPORTER_OTLP_HEADERS": "Bearer PRIVATE"})
	exportOneSpan(exporter)
	if text := log.String(); !strings.Contains(text, "could not be exported") || !strings.Contains(text, "is not valid") || strings.Contains(text, "PRIVATE") {
		t.Errorf("the log is %s", text)
	}
}
