package admin

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/internal/apierror"
)

// maxNames is how many names are offered for one field.
const maxNames = 50

// knownNames hold the values that this replica has met or was configured with, by the filter's field.
type knownNames map[string]map[string]bool

func newKnownNames(m *diagnostics.Monitor, c config, traffic []diagnostics.Traffic) knownNames {
	k := knownNames{"upstream": {}, "client": {}, "model": {}, "error_code": {}, "fingerprint": {}}
	for _, u := range c {
		k.add("upstream", u.Name)
		k.add("client", u.Clients...)
		k.add("model", u.Models...)
		for _, f := range u.Facts {
			k.add("model", f.Model)
		}
	}
	for i := range traffic {
		k.addParties(traffic[i].Parties)
	}
	for _, r := range m.Activity().Requests() {
		k.addParties(r.Parties)
		k.add("error_code", r.Error)
	}
	for _, d := range m.Recent(diagnostics.Filter{}) {
		k.addParties(partiesOf(d))
		k.add("error_code", d.Code)
		k.add("fingerprint", d.Fingerprint)
	}
	for _, u := range m.Activity().Unknowns() {
		k.add("fingerprint", u.Fingerprint)
	}
	return k
}

func (k knownNames) addParties(p diagnostics.Parties) {
	k.add("upstream", p.Upstream)
	k.add("client", p.Client)
	k.add("model", p.Model)
}

func (k knownNames) add(field string, names ...string) {
	for _, name := range names {
		if name != "" {
			k[field][name] = true
		}
	}
}

// Of returns the first of a field's names.
func (k knownNames) Of(field string) []string {
	return first(slices.Sorted(maps.Keys(k[field])), maxNames)
}

func (k knownNames) has(field, value string) bool {
	if _, ours := apierror.Lookup(value); ours && field == "error_code" {
		return true
	}
	if prefix, isPrefix := strings.CutSuffix(value, "*"); isPrefix && field == "model" {
		return slices.ContainsFunc(slices.Collect(maps.Keys(k[field])), func(name string) bool { return strings.HasPrefix(name, prefix) })
	}
	return k[field][value]
}

// A strangeName is a filter's value that is not known. To find nothing under it is no good news.
type strangeName struct {
	Field, Value string
	Known        []string // the nearest first
}

// strangerIn returns the first of a query's values that is not known, or nil.
func (k knownNames) strangerIn(query url.Values) *strangeName {
	for _, field := range slices.Sorted(maps.Keys(k)) {
		value := query.Get(field)
		if value == "" || k.has(field, value) {
			continue
		}
		value = diagnostics.Printable(value)
		return &strangeName{field, value, first(byDistance(k[field], value), maxNames)}
	}
	return nil
}

func byDistance(names map[string]bool, from string) []string {
	distances := map[string]int{}
	for name := range names {
		distances[name] = levenshtein.ComputeDistance(name, from)
	}
	return slices.SortedFunc(maps.Keys(names), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
}

func (n *strangeName) String() string {
	return fmt.Sprintf("This replica knows no %s “%s”", strings.ReplaceAll(n.Field, "_", " "), n.Value)
}

// Link returns the address that has a known name in this one's place.
func (n *strangeName) Link(query url.Values, name string) string {
	query = maps.Clone(query)
	query.Set(n.Field, name)
	return "?" + query.Encode()
}
