package simulator

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

// answer returns the provider's own reply where it has one, else the model's.
func (p *Provider) answer(ctx context.Context, r *Request, model Model) Reply {
	if r.last().Type() == "compaction_trigger" {
		return Reply{Output: []Item{p.compaction()}}
	}
	if p.dialect.echoesCalls && len(r.Tools) == 0 && r.ToolChoice != "none" {
		for _, item := range slices.Backward(r.History) {
			if item.Type() == "function_call" {
				return Reply{Output: []Item{Call("", item.Str("name"), item.Str("arguments"))}}
			}
		}
	}
	if model == nil {
		model = Agent
	}
	reply := model(ctx, *r)
	if p.dialect.managed && overThreshold(r) {
		reply.Output = append([]Item{p.compaction()}, reply.Output...)
	}
	return reply
}

func overThreshold(r *Request) bool {
	return slices.ContainsFunc(r.Fields.List("context_management"), func(setting Object) bool {
		number, _ := setting["compact_threshold"].(json.Number)
		threshold, err := number.Int64()
		return err == nil && int64(r.Tokens) > threshold
	})
}

func (p *Provider) compaction() Item { return Compaction(p.dialect.name, newID("cmp", 50)) }

// compacted answers /responses/compact.
func (p *Provider) compacted(r *Request) Object {
	var output []Item
	for _, item := range r.History {
		if item.Str("role") != "user" {
			continue
		}
		if isString(item["content"]) {
			item = User(item.Str("content"))
		}
		output = append(output, item.With("type", "message").With("id", newID("msg", 50)).With("status", "completed"))
	}
	made := p.compaction()
	return Object{
		"id": newID("resp", 50), "object": "response.compaction", "created_at": time.Now().Unix(),
		"output": append(output, made), "usage": usage(r, []Item{made}),
	}
}

func (p *Provider) respond(ctx context.Context, w http.ResponseWriter, r *Request, reply Reply) {
	maps.Copy(w.Header(), reply.Header)
	if reply.Error != nil {
		p.sendError(w, reply.Error)
		return
	}
	opening := newResponse(r)
	output := p.issue(r, reply)
	p.remember(r, opening.ID(), output)

	final := maps.Clone(opening)
	maps.Copy(final, Object{"status": "completed", "completed_at": time.Now().Unix(), "output": output, "usage": usage(r, output)})
	if reply.Incomplete {
		maps.Copy(final, Object{"status": "incomplete", "completed_at": nil, "incomplete_details": Object{"reason": "max_output_tokens"}})
	}
	if p.dialect.stores(r) {
		p.memory.objects.put(opening.ID(), maps.Clone(final), 64+r.Tokens)
	}
	if r.Stream {
		if p.dialect.emptyFinal {
			final["output"] = []Item{}
		}
		sendEvents(ctx, w, responseEvents(opening, output, final), reply)
		return
	}
	body := final.JSON()
	if reply.CutAfter > 0 || reply.CutInArguments || reply.Abort {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body[:len(body)/2])
		end(w, reply)
		return
	}
	sendJSON(w, http.StatusOK, body)
}

// newResponse returns a response in progress, which echoes the request's settings.
func newResponse(r *Request) Object {
	response := Object{
		"background": false, "instructions": nil, "max_output_tokens": nil, "metadata": Object{}, "model": "",
		"parallel_tool_calls": true, "previous_response_id": nil, "prompt_cache_key": nil, "service_tier": "default",
		"reasoning": Object{"effort": "medium", "summary": nil}, "store": true, "temperature": 1, "top_p": 1,
		"text": Object{"format": Object{"type": "text"}}, "tool_choice": "auto", "tools": []Object{}, "truncation": "disabled",
	}
	for field := range response {
		if r.Fields.Has(field) {
			response[field] = r.Fields[field]
		}
	}
	maps.Copy(response, Object{
		"id": newID("resp", 50), "object": "response", "created_at": time.Now().Unix(), "completed_at": nil,
		"status": "in_progress", "error": nil, "incomplete_details": nil, "output": []Item{}, "usage": nil,
	})
	return response
}

func usage(r *Request, output []Item) Object {
	made := sumTokens(output)
	reasoning := 0
	for _, item := range output {
		if item.Type() == "reasoning" {
			reasoning += Tokens(item)
		}
	}
	return Object{
		"input_tokens": r.Tokens, "input_tokens_details": Object{"cached_tokens": r.Cached, "cache_write_tokens": r.Tokens - r.Cached},
		"output_tokens": made, "output_tokens_details": Object{"reasoning_tokens": reasoning},
		"total_tokens": r.Tokens + made,
	}
}

// issue returns a reply's items with all that the provider adds to them.
func (p *Provider) issue(r *Request, reply Reply) []Item {
	output := make([]Item, len(reply.Output))
	calls := 0
	idSize := 50
	if p.dialect.opaqueIDs {
		idSize = 400
	}
	for i, item := range reply.Output {
		name := item.Type()
		item = Object{}.With("copy", item).Child("copy") // as decoded, whatever Go types the model used
		item["type"] = name
		item["id"] = cmp.Or(item.ID(), newID(cmp.Or(shapes[name].prefix, "item"), idSize))
		if item["call_id"] == "" {
			item["call_id"] = newID("call", 24)
			if p.dialect.countsCalls {
				item["call_id"] = fmt.Sprint("call_", calls)
			}
			calls++
		}
		if name == "reasoning" {
			p.fillReasoning(r, item)
		}
		if name != "reasoning" && name != "compaction" {
			if reply.Incomplete && i == len(output)-1 {
				item["status"] = "incomplete"
			} else if !item.Has("status") {
				item["status"] = "completed"
			}
		}
		output[i] = item
	}
	return output
}

// fillReasoning gives a reasoning item the form in which the dialect takes it back.
func (p *Provider) fillReasoning(r *Request, item Item) {
	d := p.dialect
	switch {
	case d.plainReasoning && !item.Has("content"):
		item["content"] = []any{map[string]any{"type": "reasoning_text", "text": "Choosing the next step."}}
	case !d.plainReasoning && !item.Has("encrypted_content") && (wantsBlobs(r) || !d.stores(r)):
		item["encrypted_content"] = newBlob(d.owner(r), item.ID())
	}
}

// remember records what later requests are judged against.
func (p *Provider) remember(r *Request, responseID string, output []Item) {
	const entryWeight = 64
	stores := p.dialect.stores(r)
	reasoning := ""
	for _, item := range output {
		issued := issuedItem{reasoning: reasoning}
		weight := entryWeight
		if item.Type() == "reasoning" && !p.dialect.plainReasoning {
			issued.reasoning = ""
			reasoning = item.ID()
		}
		if stores {
			issued.stored = item
			weight += Tokens(item)
		}
		p.memory.items.put(item.ID(), issued, weight)
	}
	var history []Item
	weight := entryWeight
	if stores {
		history = append(append([]Item{}, r.History...), output...)
		weight += r.Tokens + entryWeight*len(history)
	}
	p.memory.responses.put(responseID, history, weight)
}
