package simulator

import (
	"fmt"
	"slices"
)

const maxItems = 131_072

// Knowledge is a provider's state that a request does not show. An id or blob
// that the provider did not issue, and that is not listed here, is taken on trust.
type Knowledge struct {
	BadBlobs   []string // encrypted_content that will not verify
	ForeignIDs []string // issued to another account
	UnknownIDs []string // items and responses that are not found
	InChain    []string // ids that the previous response already holds

	// NeedsReasoning maps an id to that of the reasoning item which must precede it.
	NeedsReasoning   map[string]string
	ReasoningNeedsID bool

	NoEncryptedContent bool     // the model rejects include: reasoning.encrypted_content
	UnsupportedParams  []string // top-level fields
	UnknownFields      []string // item fields, as "field" or "type.field"
	ExtraTypes         []string // item types accepted beyond the documented ones
}

// Validate judges a request as a Provider with no past and no window would.
// The error is a *Rejection with its Body set. An unknown dialect panics.
func Validate(body []byte, dialect string, k Knowledge) error {
	j := judge{dialect: mustDialect(dialect), knows: k, memory: newMemory(), request: &Request{Body: body}}
	no := j.request.parse()
	if no == nil {
		no = j.run()
	}
	if no == nil {
		return nil
	}
	no.Body = j.body(no)
	return no
}

// A judge validates one request, and sets its History on the way.
type judge struct {
	dialect
	knows   Knowledge
	memory  *memory
	request *Request

	seen       map[string]bool // ids so far
	hiddenPast bool            // the history begins on the server, and we do not hold it
}

func (j *judge) run() *Rejection {
	if no := j.checkTop(); no != nil {
		return no
	}
	if no := j.loadStoredHistory(); no != nil {
		return no
	}
	items := j.request.Items
	for i, item := range items {
		at := fmt.Sprintf("input[%d]", i)
		for _, check := range []func(Item, string) *Rejection{
			j.checkItem, j.checkShape, j.checkFields, checkSizes, j.checkName, checkParts, j.checkBlob, j.checkID,
		} {
			if check == nil {
				continue
			}
			if no := check(item, at); no != nil {
				return no
			}
		}
		if no := j.checkFollower(item, items[i+1:]); no != nil {
			return no
		}
		j.request.History = append(j.request.History, j.resolve(item))
	}
	return j.checkPairs()
}

func (j *judge) checkTop() *Rejection {
	r := j.request
	if j.checkRequest != nil {
		if no := j.checkRequest(r); no != nil {
			return no
		}
	}
	for _, name := range slices.Concat(j.unsupported, j.knows.UnsupportedParams) {
		if r.Fields.Has(name) {
			return j.unsupportedParam(name)
		}
	}
	switch {
	case r.Model == "" && !r.Fields.Has("prompt"):
		return missing("model")
	case r.Items == nil && !r.Fields.Has("previous_response_id") && !r.Fields.Has("conversation") && !r.Fields.Has("prompt"):
		return missing("input")
	case len(r.Items) > maxItems:
		return tooLong("input", "array", maxItems, len(r.Items))
	case j.knows.NoEncryptedContent && wantsBlobs(r):
		return invalid("include", "", "Encrypted content is not supported with this model.")
	case len(r.Tools) == 0 && r.ToolChoice != "" && j.needsTools != "":
		return invalid("tool_choice", "", "%s", j.needsTools)
	case len(r.Tools) == 0 && !slices.Contains([]string{"", "none", "auto"}, r.ToolChoice):
		return invalid("tool_choice", "", "Tool choice '%s' must be specified with 'tools' parameter.", r.ToolChoice)
	}
	return nil
}

func wantsBlobs(r *Request) bool {
	include, _ := r.Fields["include"].([]any)
	return slices.Contains(include, any("reasoning.encrypted_content"))
}

// loadStoredHistory starts the history with what the server holds of it.
func (j *judge) loadStoredHistory() *Rejection {
	r := j.request
	j.seen = make(map[string]bool, len(r.Items))
	for _, id := range j.knows.InChain {
		j.seen[id] = true
	}
	if j.stateless {
		return nil
	}
	previous := r.Fields.Str("previous_response_id")
	past, issued := j.memory.responses.get(previous)
	if issued && past == nil || slices.Contains(j.knows.UnknownIDs, previous) {
		return invalid("previous_response_id", "previous_response_not_found", "Previous response with id '%s' not found.", previous)
	}
	j.hiddenPast = previous != "" && !issued || r.Fields.Has("conversation")
	r.History = slices.Clone(past)
	for _, item := range past {
		j.seen[item.ID()] = true
	}
	return nil
}

// resolve returns the stored item that a reference points at, or else the item.
func (j *judge) resolve(item Item) Item {
	if item.Type() == "item_reference" {
		if issued, _ := j.memory.items.get(item.ID()); issued.stored != nil {
			return issued.stored
		}
	}
	return item
}
