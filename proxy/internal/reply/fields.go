package reply

import (
	"cmp"
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

const (
	statusInProgress = `"in_progress"`
	statusCompleted  = `"completed"`
	statusIncomplete = `"incomplete"`
	statusFailed     = `"failed"`
)

// impliedStatus returns the status of a JSON reply that states none.
func impliedStatus(response responses.Value) string {
	switch {
	case !response.Get("error").IsEmpty():
		return statusFailed
	case !response.Get("incomplete_details").IsEmpty():
		return statusIncomplete
	}
	return statusCompleted
}

// newItemID returns an id for an item that came without one, or whose own may
// collide. llama-server's events name a call by its call_id, which has the prefix of an id.
func (c *Completer) newItemID(item responses.Value) string {
	it := responses.NewItem(`{"type":` + responses.Quote(item.Get("type").Str()) + `}`)
	prefix := cmp.Or(it.Kind.IDPrefix, "item")
	if callID := item.Get("call_id"); callID.HasPrefix(prefix+"_") && !c.OwnIDs {
		return strings.Clone(callID.Str())
	}
	return prefix + responses.OwnIDMark + rand.Text()
}

// completeItem gives an output item the fields that strict clients need.
func completeItem(item *patch, status string) {
	switch item.Get("type").Str() {
	case responses.Message:
		item.fill(field{"status", status}, field{"role", `"assistant"`}, field{"content", "[]"})
		content := item.Get("content")
		if content.IsString() {
			item.set("content", `[{"type":"output_text","text":`+content.Raw()+`,"annotations":[]}]`)
		} else if content.IsArray() {
			item.set("content", responses.MapArray(content, completePart))
		}
	case responses.Reasoning:
		item.fill(field{"summary", "[]"})
	case responses.FunctionCall:
		if status == statusCompleted && isNull(item.Get("status")) && isUnfinished(item.Get("arguments").Str()) {
			status = statusIncomplete
		}
		item.fill(field{"status", status}, field{"name", `""`}, field{"arguments", `""`})
		if arguments := item.Get("arguments"); arguments.IsObject() {
			item.set("arguments", responses.Quote(arguments.Raw()))
		}
	}
}

func completePart(part responses.Value) string {
	switch part.Get("type").Str() {
	case "output_text":
		return withDefaults(part, field{"text", `""`}, field{"annotations", "[]"})
	case "summary_text", "reasoning_text":
		return withDefaults(part, field{"text", `""`})
	}
	return part.Raw()
}

func completeUsage(usage responses.Value) string {
	p := patch{Value: usage}
	total := usage.Get("input_tokens").Int() + usage.Get("output_tokens").Int()
	p.fill(field{"input_tokens", "0"}, field{"output_tokens", "0"}, field{"total_tokens", strconv.Itoa(total)})
	for _, details := range [...]field{{"input_tokens_details", "cached_tokens"}, {"output_tokens_details", "reasoning_tokens"}} {
		if given := usage.Get(details.key); given.IsObject() {
			p.set(details.key, withDefaults(given, field{details.value, "0"}))
		} else {
			p.set(details.key, `{"`+details.value+`":0}`)
		}
	}
	return p.String()
}
