package simulation

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

// pageItems is small, so that a short history takes several pages.
const pageItems = 7

type page struct {
	Object  string `json:"object"`
	Data    []item `json:"data"`
	HasMore bool   `json:"has_more"`
}

// listInput answers with a page of a response's input, what it inherited included.
func (c responsesCodec) listInput(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	found, ok := c.archive.find(accountOf(r), id)
	if !ok {
		writeRefusal(w, notFound("Response with id '%s' not found.", id))
		return
	}
	items := slices.Clone(found.history[:len(found.history)-len(found.response.Output)])
	for at := range items {
		it := &items[at]
		it.ID = cmp.Or(it.ID, fmt.Sprintf("%s_%sx%d", cmp.Or(idPrefixes[it.Type], "msg"), id, at))
	}
	query := r.URL.Query()
	if query.Get("order") != "asc" {
		slices.Reverse(items)
	}
	after := slices.IndexFunc(items, func(it item) bool { return it.ID == query.Get("after") })
	items = items[after+1:]
	listed := page{Object: "list", Data: items[:min(pageItems, len(items))], HasMore: len(items) > pageItems}
	writeBody(w, http.StatusOK, "application/json", encode(listed))
}
