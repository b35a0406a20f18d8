package simulator

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

var storedPath = regexp.MustCompile(`/responses/([^/]+)(/input_items)?$`)

// retrieve answers a GET of a stored response or of its input, and reports whether the request was one.
func (p *Provider) retrieve(w http.ResponseWriter, r *http.Request) bool {
	match := storedPath.FindStringSubmatch(r.URL.Path)
	hasRoute := p.dialect.name == "openai" || p.dialect.name == "azure"
	if r.Method != http.MethodGet || match == nil || !hasRoute {
		return false
	}
	id := match[1]
	history, _ := p.memory.responses.get(id)
	response, known := p.memory.objects.get(id)
	switch {
	case history == nil || !known:
		p.sendError(w, &Rejection{Status: http.StatusNotFound, Type: "invalid_request_error", Message: "Response with id '" + id + "' not found."})
	case match[2] == "":
		sendJSON(w, http.StatusOK, response.JSON())
	default:
		output, _ := response["output"].([]Item)
		p.listItems(w, r, withIDs(history[:len(history)-len(output)], id))
	}
	return true
}

// withIDs gives an id to each item that came without one.
func withIDs(items []Item, responseID string) []Item {
	listed := slices.Clone(items)
	for at, item := range listed {
		if item.ID() == "" {
			sum := sha256.Sum256([]byte(responseID + strconv.Itoa(at)))
			listed[at] = item.With("type", item.Type()).With("id", fmt.Sprintf("%s_%x", cmp.Or(listedPrefixes[item.Type()], "msg"), sum[:16]))
		}
	}
	return listed
}

var listedPrefixes = map[string]string{
	"function_call": "fc", "function_call_output": "fco", "custom_tool_call": "ctc", "custom_tool_call_output": "ctco", "reasoning": "rs",
}

func (p *Provider) listItems(w http.ResponseWriter, r *http.Request, items []Item) {
	query := r.URL.Query()
	limit, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "20"))
	if limit < 1 || limit > 100 {
		p.sendError(w, invalid("limit", "", "Invalid 'limit': expected a value from 1 to 100."))
		return
	}
	if query.Get("order") != "asc" {
		slices.Reverse(items)
	}
	after := slices.IndexFunc(items, func(item Item) bool { return item.ID() == query.Get("after") })
	if after < 0 && query.Has("after") {
		p.sendError(w, invalid("after", "", "Invalid 'after': no such item."))
		return
	}
	items = items[after+1:]
	data := items[:min(limit, len(items))]
	page := Object{"object": "list", "data": data, "first_id": nil, "last_id": nil, "has_more": len(items) > limit}
	if len(data) > 0 {
		page["first_id"] = data[0].ID()
		page["last_id"] = data[len(data)-1].ID()
	}
	sendJSON(w, http.StatusOK, page.JSON())
}
