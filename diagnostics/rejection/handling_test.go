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
