package proxy

import (
	"context"
	"crypto/sha256"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/turnmend/turnmend/internal/credential"
	"github.com/turnmend/turnmend/proxy/internal/provider"
	"github.com/turnmend/turnmend/responses"
)

// An identity is what a request has proved about its sender.
type identity struct {
	owner  string // of kept responses
	tenant []byte // keys the scope of checkpoints and lessons

	// What a token had before it was known by its subject: under an earlier
	// release, or while its provider could not be asked. Empty for any other credential.
	formerOwner  string
	formerTenant []byte

	expired bool // the provider refuses the token, and it is past its time
}

// identityOf goes by the request's credentials, or by the subject of a token that the provider has accepted.
// The upstream gets the headers in outbound.
func (p *Proxy) identityOf(ctx context.Context, a arrival, header, outbound http.Header) identity {
	route := a.route
	credentials := credentialsOf(route, a.target, header)
	own := identity{owner: route.ownerWith(credentials), tenant: credentials}
	mayRenew := route.Profile.Has(responses.VerifiesTokens) && !route.Report && route.namedTenant(header) == ""
	if !mayRenew {
		return own
	}
	token, ok := credential.TokenOf(outbound)
	if !ok {
		return own
	}
	verdict := p.verdicts.Of(ctx, own.owner, route.client, a.target, outbound, token)
	if verdict != provider.Accepted {
		pastItsTime := !token.Expires.IsZero() && time.Now().After(token.Expires)
		own.expired = verdict == provider.Refused && pastItsTime
		return own
	}

	others := header.Clone()
	others.Del("Authorization")
	account := header.Get(route.Profile.TenantHeader)
	subject := slices.Concat(credential.Named("token subject", token.Subject), credential.Named("token account", account), credential.Of(a.target, others))
	renewable := identity{owner: route.ownerWith(subject), tenant: subject, formerOwner: own.owner}
	switch {
	case account != "" && account == token.Account: // anyone can send the header, but this token vouches for it
		renewable.tenant = credential.Named(route.Profile.TenantHeader, account)
	case token.Issued.Before(p.started):
		renewable.formerTenant = own.tenant
	}
	return renewable
}

// credentialsOf spells a request's credentials, or the operator's header that stands for them.
func credentialsOf(route *route, target *url.URL, header http.Header) []byte {
	if tenant := route.namedTenant(header); tenant != "" {
		return credential.Named(route.Profile.TenantHeader, tenant)
	}
	return credential.Of(target, header)
}

// namedTenant returns the value of the tenant header, if the operator chose that header and so trusts it.
func (r *route) namedTenant(header http.Header) string {
	if !r.operatorsTenant {
		return ""
	}
	return header.Get(r.Profile.TenantHeader)
}

// ownerOf names a request's credentials, as they were sent, and its upstream.
func ownerOf(route *route, target *url.URL, header http.Header) string {
	return route.ownerWith(credentialsOf(route, target, header))
}

func (r *route) ownerWith(credentials []byte) string {
	hash := sha256.Sum256(credentials)
	return string(hash[:]) + r.scope
}
