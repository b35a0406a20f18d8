// Package faults is the catalogue of turnmend's own error codes: those that a
// client gets, and that the log and the diagnostics name. It imports nothing of ours.
package faults

import "slices"

// A Party is who can remove the cause of an error. The values are those of a reason's fault.
type Party string

// The parties.
const (
	Client   Party = "client"   // the program that builds the request
	Operator Party = "operator" // whoever runs the proxy
	Provider Party = "provider"
	Turnmend Party = "turnmend" // a bug of ours
)

// An Entry explains a code. Cause and Fix are whole sentences, with code between backticks.
type Entry struct {
	Code string
	// Status is the HTTP status that comes with the code. It is 0 for a code that has none.
	Status int
	Party  Party
	Cause  string
	Fix    string
}

// Catalogue returns every entry, related ones side by side.
func Catalogue() []Entry { return slices.Clone(catalogue[:]) }

// Lookup returns the entry of a code, and reports whether the code is ours.
// A few codes, such as context_length_exceeded, are used by providers too.
func Lookup(code string) (Entry, bool) {
	for _, entry := range catalogue {
		if entry.Code == code {
			return entry, true
		}
	}
	return Entry{}, false
}
