package reply

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The kinds of repair, which docs/repairs.md explains. The metric lists them too.
const (
	responseFields  = "response_fields"
	itemFields      = "item_fields"
	eventFields     = "event_fields"
	itemID          = "item_id"
	missingEvent    = "missing_event"
	finalOutput     = "final_output"
	sequenceNumber  = "sequence_number"
	cutCall         = "cut_call"
	toolCall        = "tool_call"
	badCall         = "bad_call"
	integerArgument = "integer_argument"
)

// Repairs counts what the editors of one reply have done, by rule.
type Repairs map[string]int

// String lists the repairs as rule=count, in the order of their names.
func (r Repairs) String() string {
	var counts []string
	for _, rule := range slices.Sorted(maps.Keys(r)) {
		counts = append(counts, rule+"="+strconv.Itoa(r[rule]))
	}
	return strings.Join(counts, ", ")
}
