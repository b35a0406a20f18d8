package proxy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/turnmend/turnmend/internal/simulator"
)

const (
	traceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	clientSpan  = "00f067aa0ba902b7"
	traceparent = "00-" + traceID + "-" + clientSpan + "-01"
)

func traced(spans *tracetest.SpanRecorder) option {
	return func(r *rig) { r.options.Traces = sdk.NewTracerProvider(sdk.WithSpanProcessor(spans)) }
}

// outline returns the spans under a parent, in the order of their starts.
func outline(spans []sdk.ReadWriteSpan, parent string) string {
	var children []string
	for _, span := range spans {
		if span.Parent().SpanID().String() == parent {
			words := strings.Fields(span.Name() + " " + span.Status().Description + " " + outline(spans, span.SpanContext().SpanID().String()))
			children = append(children, "("+strings.Join(words, " ")+")")
		}
	}
	return strings.Join(children, " ")
}

func TestSpansCoverTheTurnItsSendsAndItsSummary(t *testing.T) {
	t.Parallel()
	spans := tracetest.NewSpanRecorder()
	r := start(t, simulate(simulator.Options{Window: smallWindow, Model: summarizing()}), traced(spans))
	got := r.post("/v1/responses?key=PRIVATE", request(fields{"model": "m", "stream": true}, chat(32, 1000)...), "Traceparent", traceparent).ok()
	equal(t, "logged trace", r.logLine("kind", "turn").Get("trace_id").Str, traceID)
	got.says("Healed", "context_length_exceeded")
	r.awaitIdle()

	tree := outline(spans.Started(), clientSpan)
	contains(t, "spans", tree, "(turnmend turn (chat m context_length_exceeded) (turnmend own_summary (chat m))", "(chat m)) (chat m))")
	equal(t, "spans that ended", len(spans.Ended()), len(spans.Started()))
	attributes := ""
	for _, span := range spans.Ended() {
		for _, a := range span.Attributes() {
			attributes += fmt.Sprintln(string(a.Key) + "=" + a.Value.String())
		}
	}
	contains(t, "attributes", attributes, "gen_ai.request.model=m", "gen_ai.usage.input_tokens="+got.response().Get("usage.input_tokens").Raw, "turnmend.outcome=healed")
	lacks(t, "attributes", attributes, "PRIVATE", "QUESTION", "ANSWER", summaryText)
}

func TestProviderGetsTheSendsSpanOnlyWhereWeMayEdit(t *testing.T) {
	type c struct{ traced, report, wantClients bool }
	each(t, map[string]c{"on": {true, false, false}, "report mode": {true, true, true}, "off": {false, false, true}}, func(t *testing.T, c c) {
		provider := play(reject("Le guichet est ferme."))
		var options []option
		if c.traced {
			options = append(options, traced(tracetest.NewSpanRecorder()))
		}
		if c.report {
			options = append(options, reportMode())
		}
		r := start(t, provider, options...)
		line := r.logOf(r.turn(request(nil, simulator.User("Hi")), "Traceparent", traceparent).is(400))
		sent := provider.last().Header.Get("Traceparent")
		contains(t, "traceparent", sent, traceID)
		equal(t, "it is the client's own", sent == traceparent, c.wantClients)
		equal(t, "logged trace", line.Get("trace_id").Str, traceID)

		var exemplars []string
		for _, family := range must(r.options.Monitor.Gatherer().Gather()) {
			if strings.Contains(family.String(), traceID) {
				exemplars = append(exemplars, family.GetName())
			}
		}
		equal(t, fmt.Sprint("exemplars in ", exemplars), slices.Contains(exemplars, "turnmend_rejections_total"), true)
	})
}
