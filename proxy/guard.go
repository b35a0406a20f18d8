package proxy

import (
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy/internal/transport"
)

// guard refuses a call that a web page may have made. It comes before both front doors.
func (r *routing) guard(call *transport.Call) *apierror.Error {
	if !r.hosts.Serves(call.Header.Get("Host"), call.OnPlainLoopback()) {
		return apierror.ForeignHost
	}
	if r.hosts.FromOtherSite(call.Header) {
		return apierror.ForeignOrigin
	}
	return nil
}
