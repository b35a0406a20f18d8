package admin

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
)

// fieldsOf names a filter's fields as a query does.
func fieldsOf(f *diagnostics.Filter) map[string]*string {
	return map[string]*string{
		"request_id": &f.RequestID, "reason": (*string)(&f.Reason), "error_code": &f.Code, "fingerprint": &f.Fingerprint,
		"upstream": &f.Upstream, "client": &f.Client, "model": &f.Model,
	}
}

// filterOf reads the query, which may also hold the given switches. A misspelt
// filter is an error, since the answer would pass for a filtered one, and so is
// a misspelt reason, since an empty answer would read as good news.
func filterOf(r *http.Request, switches ...string) (diagnostics.Filter, error) {
	var filter diagnostics.Filter
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return filter, fmt.Errorf("the query cannot be read: %w", err)
	}
	fields := fieldsOf(&filter)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if slices.Contains(switches, name) {
			continue
		}
		if fields[name] == nil {
			return filter, fmt.Errorf("there is no filter %.64q. The filters are: %s", name, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		if len(query[name]) > 1 {
			return filter, fmt.Errorf("the filter %s takes one value", name)
		}
		*fields[name] = strings.TrimSpace(query.Get(name))
	}
	if filter.Reason != "" && filter.Reason.Entry().Reason != filter.Reason {
		return filter, fmt.Errorf("there is no reason %.64q. For an error of turnmend's own, use error_code. The reasons are: %s", filter.Reason, allReasons())
	}
	return filter, nil
}

func allReasons() string {
	var reasons []string
	for _, entry := range rejection.Catalogue() {
		reasons = append(reasons, string(entry.Reason))
	}
	return strings.Join(reasons, ", ")
}

// queryOf is the reverse of filterOf.
func queryOf(f diagnostics.Filter) url.Values {
	query := url.Values{}
	for name, value := range fieldsOf(&f) {
		if *value != "" {
			query.Set(name, *value)
		}
	}
	return query
}

// selectsNames reports whether names pass the filter's upstream, client and model.
func selectsNames(f diagnostics.Filter, n diagnostics.Parties) bool {
	return diagnostics.Filter{Upstream: f.Upstream, Client: f.Client, Model: f.Model}.
		Matches(diagnostics.Diagnostic{Upstream: n.Upstream, Client: n.Client, Model: n.Model})
}

func selectsRequest(f diagnostics.Filter, r *diagnostics.KeptRequest) bool {
	return f.Matches(diagnostics.Diagnostic{
		RequestID: r.ID, ProviderRequestID: r.ProviderID, TraceID: r.TraceID, Reason: rejection.Reason(r.Reason), Code: r.Error,
		Upstream: r.Upstream, Client: r.Client, Model: r.Model,
	})
}

// linkTo returns the page's address for some names and a cause, any of which may be empty.
func linkTo(n diagnostics.Parties, c diagnostics.Cause) string {
	f := diagnostics.Filter{Upstream: n.Upstream, Client: n.Client, Model: n.Model}
	if c.Own {
		f.Code = c.Name
	} else {
		f.Reason = rejection.Reason(c.Name)
	}
	return "?" + queryOf(f).Encode()
}
