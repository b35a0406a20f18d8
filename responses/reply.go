package responses

import "math"

// Usage is a provider's count of one response's tokens.
type Usage struct {
	Input, Cached, Output int
}

// ReadUsage returns the usage in a JSON reply.
func ReadUsage(reply []byte) Usage { return UsageOf(Read(view(reply)).Get("usage")) }

// UsageOf reads a response's `usage`.
func UsageOf(usage Value) Usage {
	count := func(v Value) int { return min(max(v.Int(), 0), math.MaxInt32) }
	return Usage{
		Input:  count(usage.Get("input_tokens")),
		Cached: count(usage.Get("input_tokens_details").Get("cached_tokens")),
		Output: count(usage.Get("output_tokens")),
	}
}

// Plus returns the sum of two counts.
func (u Usage) Plus(other Usage) Usage {
	return Usage{u.Input + other.Input, u.Cached + other.Cached, u.Output + other.Output}
}

// JSON returns the usage as providers write it.
func (u Usage) JSON() string {
	return NewObject().
		Int("input_tokens", u.Input).Object("input_tokens_details", NewObject().Int("cached_tokens", u.Cached)).
		Int("output_tokens", u.Output).Object("output_tokens_details", NewObject().Int("reasoning_tokens", 0)).
		Int("total_tokens", u.Input+u.Output).String()
}

// An Error is a failure in OpenAI's envelope.
type Error struct {
	Type, Code, Message string
}

// Object returns the error as a reply or an event holds it.
func (e Error) Object() *Object {
	return NewObject().Str("type", e.Type).Str("code", e.Code).Str("message", e.Message).Null("param")
}

// JSON returns the body of an error reply.
func (e Error) JSON() string { return NewObject().Object("error", e.Object()).String() }
