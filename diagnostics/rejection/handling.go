package rejection

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// A handling is a column of the catalogue: what a reason permits. Nothing is
// edited to get past a policy, a permission or a quota.
type handling struct {
	edit   bool // the fault is in what the request says, so an edit may cause or mend it
	recut  bool // it may come from where a history was cut
	expand bool // the whole history may get past it, in the place of a reference to one
	wait   bool // the same request may succeed later
	vague  bool // a server that lacks the route may say this too
	status int  // to answer with, if the rejection came inside a stream; 0 means 400
}

func (r Rejection) handling() handling { return r.Reason.Entry().handling }

// Invalid reports whether the rejection finds fault with what the request says,
// so that an edit could be its cause or its cure.
func (r Rejection) Invalid() bool {
	switch {
	case r.Status == http.StatusInternalServerError:
		return firstSign(templateSigns, r.Message) != nil
	case r.Reason != Unknown:
		return r.handling().edit && !r.Temporary()
	case r.Status == http.StatusOK:
		return r.Code == "400" || strings.Contains(r.Type+" "+r.Code, "invalid")
	}
	return isBadRequest(r.Status)
}

// Temporary reports whether the same request may succeed later.
func (r Rejection) Temporary() bool {
	byStatus := r.Status == http.StatusTooManyRequests || r.Status >= http.StatusInternalServerError
	return byStatus || r.handling().wait
}

// Overload reports whether the provider is busy, whatever status it says so with.
func (r Rejection) Overload() bool { return r.Reason == Overloaded }

// Permanent reports whether the rejection has a server error's status, although
// no retry can mend it. Only a 500 with a known wording counts: the other 5xx
// come from gateways and from servers that are starting.
func (r Rejection) Permanent() bool {
	if r.Status != http.StatusInternalServerError || r.Overload() {
		return false
	}
	return r.Reason == ContextLengthExceeded || lastingFailure.MatchString(prose(r.Message))
}

// NoSuchRoute reports whether the rejection says no more than that the path is not served.
func (r Rejection) NoSuchRoute() bool {
	notServed := slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, r.Status)
	return r.Reason == EndpointNotSupported || notServed && r.handling().vague
}

// BlameRoute gives a rejection the reason that its route is not served, which a bare 404 cannot show by itself.
func (r *Rejection) BlameRoute() {
	r.Reason = EndpointNotSupported
	r.Fingerprint = ""
}

// MayComeFromCut reports whether cutting a history in the wrong place can give this reason.
func (r Rejection) MayComeFromCut() bool { return r.handling().recut }

// LacksHistory reports whether the whole history may get past the rejection of
// a request that continues from an earlier response. A fault in the input
// counts: to mend the new items alone would hide what is lost.
func (r Rejection) LacksHistory() bool {
	aboutInput := slices.Contains([]string{"", "input", "instructions", "previous_response_id"}, r.Param)
	return r.handling().expand || aboutInput && r.Invalid()
}

// HTTPStatus returns the status to answer with, for a rejection that came inside a stream.
func (r Rejection) HTTPStatus() int {
	if r.Reason == Unknown && !r.Invalid() {
		return http.StatusBadGateway
	}
	return cmp.Or(r.handling().status, http.StatusBadRequest)
}
