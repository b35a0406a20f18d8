package responses

import (
	"strconv"

	"github.com/tidwall/gjson"
)

// Usage is a provider's count of one response's tokens.
type Usage struct {
	Input, Cached, Output int
}

// ReadUsage returns the usage in a JSON reply or in an event's data.
func ReadUsage(data []byte) Usage {
	usage := gjson.GetBytes(data, "response.usage")
	if !usage.IsObject() {
		usage = gjson.GetBytes(data, "usage")
	}
	count := func(path string) int { return int(min(max(usage.Get(path).Int(), 0), 1<<31-1)) }
	return Usage{count("input_tokens"), count("input_tokens_details.cached_tokens"), count("output_tokens")}
}

// Plus returns the sum of two counts.
func (u Usage) Plus(other Usage) Usage {
	return Usage{u.Input + other.Input, u.Cached + other.Cached, u.Output + other.Output}
}

// JSON returns the usage as providers write it.
func (u Usage) JSON() string {
	return `{"input_tokens":` + strconv.Itoa(u.Input) +
		`,"input_tokens_details":{"cached_tokens":` + strconv.Itoa(u.Cached) +
		`},"output_tokens":` + strconv.Itoa(u.Output) +
		`,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":` + strconv.Itoa(u.Input+u.Output) + `}`
}

// An Assembler builds the JSON reply that a stream stands for.
type Assembler struct {
	items    []string
	response string
}

// Add takes the stream's next event.
func (a *Assembler) Add(event Event) {
	switch {
	case event.Type == EventItemDone:
		if item := gjson.GetBytes(event.Data, "item"); item.IsObject() {
			a.items = append(a.items, item.Raw)
		}
	case event.Terminal():
		if response := gjson.GetBytes(event.Data, "response"); response.IsObject() {
			a.response = response.Raw
		}
	}
}

// Reply returns the final response, or false if no event held a whole one. Where
// its output is empty, as some providers leave it, the streamed items fill it.
func (a *Assembler) Reply() (string, bool) {
	reply := a.response
	response, err := ParseValue(reply)
	if err == nil && response.Get("output").IsEmpty() {
		reply = Set(reply, "output", Array(a.items...))
		_, err = ParseValue(reply) // an item's event may have been malformed
	}
	if err != nil {
		return "", false
	}
	return reply, true
}

// An Error is a failure in OpenAI's envelope.
type Error struct {
	Type, Code, Message string
}

func (e Error) fields() string {
	return `"code":` + Quote(e.Code) + `,"message":` + Quote(e.Message) + `,"param":null`
}

func (e Error) object() string { return `{"type":` + Quote(e.Type) + `,` + e.fields() + `}` }

// JSON returns the body of an error reply.
func (e Error) JSON() string { return `{"error":` + e.object() + `}` }
