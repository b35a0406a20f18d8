package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/hosts"
)

// guard stands before every route but the health ones.
func (o Options) guard(next http.Handler) http.Handler {
	// A browser sends a Basic password by itself, whichever site asks it to.
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := o.Token()
		onlyReads := r.Method == http.MethodGet || r.Method == http.MethodHead
		switch {
		case !hosts.Allowed(o.Config().AllowedHosts).Serves(r.Host, hosts.IsLoopback(o.Address)):
			http.Error(w, apierror.ForeignHost.Message, http.StatusForbidden)
		case token != "" && !sameSecret(token, presentedToken(r)):
			w.Header().Add("WWW-Authenticate", `Basic realm="turnmend", charset="UTF-8"`)
			w.Header().Add("WWW-Authenticate", `Bearer realm="turnmend"`)
			http.Error(w, "send the admin token as a bearer token, or as the password with any user name", http.StatusUnauthorized)
		case token == "" && !onlyReads && !isFromThisMachine(r):
			http.Error(w, "a change from another address needs the admin token: start turnmend with TURNMEND_ADMIN_TOKEN, and send it", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	}))
}

// isFromThisMachine is false too for what a local proxy passes on, and for a page whose name points here.
func isFromThisMachine(r *http.Request) bool {
	forwarded := r.Header.Get("Forwarded") != "" || r.Header.Get("X-Forwarded-For") != ""
	return hosts.IsLoopback(r.RemoteAddr) && hosts.Allowed{}.Knows(r.Host) && !forwarded
}

// presentedToken takes a bearer token or, since a browser can ask for nothing else, a Basic password.
func presentedToken(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// sameSecret compares digests, so that its time does not give away the length either.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
