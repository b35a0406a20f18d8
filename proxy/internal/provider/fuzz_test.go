package provider_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/proxy/internal/provider"
	"github.com/turnmend/turnmend/proxy/internal/reply"
)

// FuzzDecode takes any body for each kind of answer. A verbatim reply must be
// that body, and any other stream must say how it ended or break off.
func FuzzDecode(f *testing.F) {
	const (
		created   = `data: {"type":"response.created","response":{"id":"resp_1"}}` + "\n\n"
		delta     = `data: {"type":"response.output_text.delta","output_index":0,"delta":"Hi"}` + "\n\n"
		failure   = `data: {"type":"error","code":"server_error","message":"No."}` + "\n\n"
		response  = `{"id":"resp_1","object":"response","status":"completed","output":[],"usage":{"input_tokens":3}}`
		completed = `data: {"type":"response.completed","response":` + response + "}\n\n"
	)
	for _, body := range []string{
		created + delta + completed, created + failure + completed, created + delta + "data: [DONE]\n\n", created + delta[:20],
		"\ufeff" + strings.ReplaceAll(created+completed, "\n", "\r\n"), response, `{"error":{"message":"No."}}`, "",
	} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, status := range []int{http.StatusOK, http.StatusBadRequest} {
			for _, contentType := range []string{"application/json", "text/event-stream"} {
				for _, want := range []provider.Expected{{}, {Verbatim: true}, {Assemble: true}, {HoldToEnd: true, NeedsSubstance: true}} {
					answer := &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {contentType}}, Body: io.NopCloser(strings.NewReader(body))}
					if r, err := (provider.Client{}).Decode(answer, true, want); err == nil {
						checkDelivery(t, r, body)
					}
				}
			}
		}
	})
}

func checkDelivery(t *testing.T, r *reply.Reply, body string) {
	defer r.Close()
	got := bytes.NewBuffer(r.Body)
	if r.Form == reply.Stream {
		broken := r.WriteSSE(got)
		shown := r.Origin.Progress()
		if broken == nil && !r.Verbatim && !shown.Settled && shown.Rejection == nil {
			t.Errorf("%q ended cleanly as %q", body, got)
		}
	}
	if r.Verbatim && r.Form != reply.Partial && got.String() != body {
		t.Errorf("%q was relayed as %q", body, got)
	}
}
