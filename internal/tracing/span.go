package tracing

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/responses"
)

// A Tracer starts the span of a request. The zero Tracer records nothing, but
// still finds the client's trace id.
type Tracer struct {
	tracer trace.Tracer
}

// NewTracer takes a nil provider for traces that are off.
func NewTracer(provider trace.TracerProvider) Tracer {
	if provider == nil {
		return Tracer{}
	}
	return Tracer{provider.Tracer("github.com/turnmend/turnmend")}
}

// A Span is a request or a send. The zero Span does nothing.
type Span struct {
	tracer  trace.Tracer // nil if traces are off
	span    trace.Span
	traceID string
}

// Request starts the span of a client's request, in the trace that its headers name.
func (t Tracer) Request(header http.Header, began time.Time) Span {
	if t.tracer == nil && header["Traceparent"] == nil {
		return Span{}
	}
	parent := propagation.TraceContext{}.Extract(context.Background(), propagation.HeaderCarrier(header))
	if t.tracer == nil {
		return Span{traceID: traceIDOf(trace.SpanContextFromContext(parent))}
	}
	_, span := t.tracer.Start(parent, "turnmend", trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(began))
	return Span{tracer: t.tracer, span: span, traceID: traceIDOf(span.SpanContext())}
}

func traceIDOf(c trace.SpanContext) string {
	if !c.IsValid() {
		return ""
	}
	return c.TraceID().String()
}

// TraceID returns 32 hexadecimal digits, or "" if the request is in no trace.
func (s Span) TraceID() string { return s.traceID }

// Summary starts the span of a summary request of ours. It may outlast s.
func (s Span) Summary() Span { return s.child("turnmend") }

// Send starts the span of one call to a provider.
func (s Span) Send(provider, model string, target *url.URL) Span {
	if s.tracer == nil {
		return s
	}
	return s.child("chat "+model, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "chat"),
		attribute.String("gen_ai.provider.name", providerName(provider)),
		attribute.String("gen_ai.request.model", model),
		attribute.String("server.address", target.Hostname())))
}

// providerName returns OpenTelemetry's name for a profile's provider, where it has another.
func providerName(profile string) string {
	switch profile {
	case "azure":
		return "azure.ai.openai"
	case "bedrock":
		return "aws.bedrock"
	case "xai":
		return "x_ai"
	case "codex":
		return "openai"
	case "":
		return "generic"
	}
	return profile
}

func (s Span) child(name string, options ...trace.SpanStartOption) Span {
	if s.tracer != nil {
		_, s.span = s.tracer.Start(trace.ContextWithSpanContext(context.Background(), s.span.SpanContext()), name, options...)
	}
	return s
}

// On reports whether the span is recorded at all.
func (s Span) On() bool { return s.tracer != nil }

// AsParent returns a copy of the headers that names s as the parent of the
// provider's spans. With traces off, the client's own traceparent stays.
func (s Span) AsParent(header http.Header) http.Header {
	if s.tracer == nil {
		return header
	}
	header = header.Clone()
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), s.span), propagation.HeaderCarrier(header))
	return header
}

// EndSend ends a send's span. Failure is a reason or one of our error codes, or
// "". Only sends carry usage, so that a sum over spans counts it once.
func (s Span) EndSend(status int, usage responses.Usage, failure string) {
	if s.tracer == nil {
		return
	}
	if usage != (responses.Usage{}) {
		s.span.SetAttributes(
			attribute.Int("gen_ai.usage.input_tokens", usage.Input),
			attribute.Int("gen_ai.usage.cache_read.input_tokens", usage.Cached),
			attribute.Int("gen_ai.usage.output_tokens", usage.Output))
	}
	s.end(status, failure)
}

// EndRequest ends the span of a request or a summary.
func (s Span) EndRequest(e diagnostics.Exchange) {
	if s.tracer == nil {
		return
	}
	s.span.SetName("turnmend " + string(e.Kind))
	for _, a := range [...][2]string{
		{"gen_ai.request.model", e.Model}, {"turnmend.request_id", e.RequestID}, {"turnmend.upstream", e.Upstream},
		{"turnmend.client", e.Client}, {"turnmend.outcome", string(e.Outcome)}, {"turnmend.repairs", e.Repairs},
		{"turnmend.healed", e.Healed}, {"turnmend.compaction", e.Compaction}, {"turnmend.conversation", e.Conversation},
	} {
		if a[1] != "" {
			s.span.SetAttributes(attribute.String(a[0], a[1]))
		}
	}
	s.end(e.Status, e.Failure())
}

func (s Span) end(status int, failure string) {
	if status != 0 {
		s.span.SetAttributes(attribute.Int("http.response.status_code", status))
	}
	if failure != "" {
		s.span.SetAttributes(attribute.String("error.type", failure))
		s.span.SetStatus(codes.Error, failure)
	}
	s.span.End()
}
