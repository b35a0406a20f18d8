package rejection

import (
	"strings"
	"testing"
)

func TestWhatARejectionPermits(t *testing.T) {
	for _, c := range []struct {
		r       Rejection
		permits string
		status  int
	}{
		{Rejection{Reason: ItemFromOtherAccount, Status: 401}, "invalid expand", 400},
		{Rejection{Reason: InvalidItem, Status: 200}, "invalid recut expand", 400},
		{Rejection{Reason: InvalidItem, Status: 429}, "temporary recut", 400},
		{Rejection{Reason: InvalidItem, Status: 500}, "temporary recut", 400},
		{Rejection{Reason: InvalidItem, Status: 500, Message: "Conversation roles must alternate"}, "invalid temporary recut expand", 400},
		{Rejection{Reason: UnsupportedParameter, Status: 400, Param: "seed"}, "invalid", 400},
		{Rejection{Reason: Unknown, Status: 422}, "invalid recut expand", 400},
		{Rejection{Reason: Unknown, Status: 200, Type: "invalid_request_error"}, "invalid recut expand", 400},
		{Rejection{Reason: Unknown, Status: 200}, "recut", 502},
		{Rejection{Reason: Unknown, Status: 404}, "noroute recut", 502},
		{Rejection{Reason: ModelNotFound, Status: 404}, "", 400},
		{Rejection{Reason: EndpointNotSupported, Status: 400}, "noroute", 400},
		{Rejection{Reason: PreviousResponseNotFound, Status: 404}, "expand", 400},
		{Rejection{Reason: ContentPolicy, Status: 400}, "", 400},
		{Rejection{Reason: RateLimit, Status: 413}, "temporary", 429},
		{Rejection{Reason: QuotaExceeded, Status: 200}, "", 429},
		{Rejection{Reason: Overloaded, Status: 200}, "temporary", 503},
		{Rejection{Reason: ProviderError, Status: 501}, "temporary noroute", 502},
	} {
		for name, got := range map[string]bool{
			"invalid": c.r.Invalid(), "temporary": c.r.Temporary(), "noroute": c.r.NoSuchRoute(),
			"recut": c.r.MayComeFromCut(), "expand": c.r.LacksHistory(),
		} {
			if got != strings.Contains(c.permits, name) {
				t.Errorf("%s with status %d: %s is %t", c.r.Reason, c.r.Status, name, got)
			}
		}
		if got := c.r.HTTPStatus(); got != c.status {
			t.Errorf("%s with status %d is answered with %d, want %d", c.r.Reason, c.r.Status, got, c.status)
		}
	}
}

func TestOnlyA500ThatBlamesTheRequestIsPermanent(t *testing.T) {
	for message, want := range map[string]bool{
		"image input is not supported - hint: you may need to provide the mmproj":                             true,
		"tools param requires --jinja flag":                                                                   true,
		"While executing CallExpression at line 9:\n{{ raise_exception('No') }}\nError: Jinja Exception: No.": true,
		"Conversation roles must alternate user/assistant/user/assistant/...":                                 true,
		"System message must be at the beginning.":                                                            true,
		"the request exceeds the available context size":                                                      true,
		"Context size has been exceeded.":                                                                     false,
		"Loading model":                                                                                       false,
		"Failed to parse input at pos 12":                                                                     false,
		"error parsing tool call: unexpected end of JSON input":                                               false,
		"CUDA error: operation not supported":                                                                 false,
		"The worker died on 'image input is not supported'":                                                   false,
	} {
		body := []byte(`{"error":{"type":"server_error","message":` + quoted(message) + `}}`)
		if got := Read(500, body).Permanent(); got != want {
			t.Errorf("Permanent is %t: %s", got, message)
		}
		for _, status := range []int{200, 400, 502, 503} {
			if Read(status, body).Permanent() {
				t.Errorf("permanent with status %d: %s", status, message)
			}
		}
	}
}

func TestAFullSharedCacheIsAnOverloadWithAnyStatus(t *testing.T) {
	for _, message := range []string{
		"Context size has been exceeded.", "decode: failed to find a memory slot for batch of size 512",
		"could not find a KV slot for the batch", "KV cache pool is full", "no slot available", "The model is at capacity.",
	} {
		body := `{"error":{"code":500,"type":"server_error","message":` + quoted(message) + `}}`
		for status, body := range map[int]string{200: "data: " + body + "\n\n", 400: body, 500: body} {
			if r := Read(status, []byte(body)); !r.Overload() {
				t.Errorf("status %d is %s: %s", status, r.Reason, message)
			}
		}
	}
	if Read(500, []byte("the request exceeds the available context size")).Overload() {
		t.Error("an overflow is an overload")
	}
}
