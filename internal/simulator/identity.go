package simulator

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var idSyntax = regexp.MustCompile(`^[A-Za-z0-9_-]*[A-Za-z0-9-]$`)

func (j *judge) checkBlob(item Item, _ string) *Rejection {
	blob := item.Str("encrypted_content")
	compaction := item.Type() == "compaction"
	if blob == "" && !compaction {
		return nil
	}
	reader := j.owner(j.request)
	if compaction {
		reader = j.name
	}
	owner, id, ours := readBlob(blob)
	var reason string
	switch {
	case slices.Contains(j.knows.BadBlobs, blob), compaction && !ours:
		reason = "could not be decrypted or parsed"
	case ours && owner != digest(reader):
		reason = "organization_id did not match the target organization"
	case ours && !compaction && item.ID() != "" && id != digest(item.ID()):
		reason = "item_id did not match the target item id"
	default:
		return nil
	}
	if j.badBlob != "" {
		return invalid("", "", "%s", j.badBlob)
	}
	which := blob[:min(4, len(blob))] + "..." + blob[max(0, len(blob)-4):]
	if item.ID() != "" {
		which = "for item " + item.ID()
	}
	return invalid("", "invalid_encrypted_content", "The encrypted content %s could not be verified. Reason: Encrypted content %s.", which, reason)
}

func (j *judge) checkID(item Item, at string) *Rejection {
	if !item.Has("id") || item.Type() == "local_shell_call_output" { // there it names the call
		return nil
	}
	id := item.ID()
	if slices.Contains(j.knows.ForeignIDs, id) {
		if j.name == "copilot" {
			return invalid("", "", "input item ID does not belong to this connection").withStatus(http.StatusUnauthorized)
		}
		return invalid("input", "", "The requested item was created under a different Azure OpenAI resource. "+
			"Use the same resource that created the item to access it.")
	}
	if no := j.checkSyntax(item, at); no != nil {
		return no
	}
	if j.seen[id] {
		return invalid("input", "", "Duplicate item found with id %s. Remove duplicate items from your input and try again.", id)
	}
	j.seen[id] = true
	if no := j.checkFound(item); no != nil {
		return no
	}
	issued, _ := j.memory.items.get(id)
	if reasoning := cmp.Or(j.knows.NeedsReasoning[id], issued.reasoning); reasoning != "" && !j.seen[reasoning] {
		return invalid("input", "", "Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.",
			id, cmp.Or(typeOfID(id), item.Type()), reasoning)
	}
	return nil
}

func (j *judge) checkSyntax(item Item, at string) *Rejection {
	id := item.ID()
	shape := shapes[item.Type()]
	switch {
	case j.opaqueIDs && id != "":
		return nil
	case !idSyntax.MatchString(id):
		return invalid(at+".id", "invalid_value", "Invalid '%s.id': '%s'. Expected an ID that contains letters, numbers, "+
			"underscores, or dashes, but this value contained additional characters.", at, id)
	case shape.enforced && !strings.HasPrefix(id, shape.prefix):
		return invalid(at+".id", "invalid_value", "Invalid '%s.id': '%s'. Expected an ID that begins with '%s'.", at, id, shape.prefix)
	}
	return checkLength(id, at, "id", 64)
}

// checkFound rejects an item that the provider must look up and cannot.
func (j *judge) checkFound(item Item) *Rejection {
	var lookedUp bool
	switch item.Type() {
	case "item_reference":
		lookedUp = true
	case "reasoning":
		lookedUp = item.Str("encrypted_content") == "" && !j.plainReasoning
	case "image_generation_call":
		lookedUp = item.Str("result") == ""
	}
	id := item.ID()
	status := cmp.Or(j.notFoundStatus, http.StatusNotFound)
	if lookedUp && !j.stores(j.request) {
		return invalid("input", "", "Item with id '%s' not found. Items are not persisted when `store` is set to false. "+
			"Try again with `store` set to true, or remove this item from your input.", id).withStatus(status)
	}
	issued, ours := j.memory.items.get(id)
	if lookedUp && ours && issued.stored == nil || slices.Contains(j.knows.UnknownIDs, id) {
		return invalid("input", "", "Item with id '%s' not found.", id).withStatus(status)
	}
	return nil
}

// checkFollower judges an item by those after it. A reference to reasoning
// needs no follower: SDKs send that shape by default.
func (j *judge) checkFollower(item Item, rest []Item) *Rejection {
	if item.Type() == "compaction_trigger" && len(rest) > 0 {
		return invalid("input", "", "The 'compaction_trigger' item must be the final input item.")
	}
	if item.Type() != "reasoning" || item.ID() == "" || j.plainReasoning {
		return nil
	}
	if len(rest) > 0 && rest[0].ID() != "" && (rest[0].FromModel() || rest[0].Type() == "item_reference") {
		return nil
	}
	return invalid("input", "", "Item '%s' of type 'reasoning' was provided without its required following item.", item.ID())
}

// typeOfID returns the type whose ids have this prefix, or "".
func typeOfID(id string) string {
	prefix, _, _ := strings.Cut(id, "_")
	for name, shape := range shapes {
		if prefix != "" && shape.prefix == prefix {
			return name
		}
	}
	return ""
}
