package admin

import (
	"cmp"
	"net/url"

	"github.com/turnmend/turnmend/diagnostics"
)

// A view is the part of the page that an address asks for.
type view struct {
	Filter diagnostics.Filter
	Query  url.Values // the filter; empty for none
	Live   bool
	Known  knownNames
}

// FiltersNames reports whether the filter names an upstream, a client or a model.
func (v view) FiltersNames() bool {
	return v.subject() != (subject{})
}

// Address returns the page's own, with its filter.
func (v view) Address(live bool) string {
	query := queryOf(v.Filter)
	if live {
		query.Set("live", "")
	}
	return "./?" + query.Encode()
}

// JSONAddress returns that of the diagnostics that pass the filter.
func (v view) JSONAddress() string { return "diagnostics?" + v.Query.Encode() }

// A subject is the names that a filter selects. The zero one selects all.
type subject diagnostics.Parties

func (v view) subject() subject {
	return subject{Upstream: v.Filter.Upstream, Client: v.Filter.Client, Model: v.Filter.Model}
}

// or names the subject in a sentence, with some words in place of a client if it has none.
func (s subject) or(anyClient string) string {
	words := cmp.Or(s.Client, anyClient)
	if s.Model != "" {
		words += " on " + s.Model
	}
	if s.Upstream != "" {
		words += " at " + s.Upstream
	}
	return words
}
