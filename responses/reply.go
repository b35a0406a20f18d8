package responses

import "math"

// Usage is a provider's count of one response's tokens.
type Usage struct {
	Input, Cached, Output int
	// Written is the part of Input that was written to the prompt cache.
	// CountsWrites tells a count of none from a provider that does not say.
	Written      int
	CountsWrites bool
}

// ReadUsage returns the usage in a JSON reply.
func ReadUsage(reply []byte) Usage { return UsageOf(Read(view(reply)).Get("usage")) }

// UsageOf reads a response's `usage`.
func UsageOf(usage Value) Usage {
	count := func(v Value) int { return min(max(v.Int(), 0), math.MaxInt32) }
	input := count(usage.Get("input_tokens"))
	details := usage.Get("input_tokens_details")
	written := details.Get("cache_write_tokens")
	return Usage{
		Input:        input,
		Cached:       count(details.Get("cached_tokens")),
		Output:       count(usage.Get("output_tokens")),
		Written:      count(written),
		CountsWrites: input > 0 && written.IsNumber(),
	}
}

// Plus returns the sum of two counts.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		Input: u.Input + other.Input, Cached: u.Cached + other.Cached, Output: u.Output + other.Output,
		Written: u.Written + other.Written, CountsWrites: u.CountsWrites || other.CountsWrites,
	}
}

// JSON returns the usage as providers write it.
func (u Usage) JSON() string {
	details := NewObject().Int("cached_tokens", u.Cached)
	if u.CountsWrites {
		details = details.Int("cache_write_tokens", u.Written)
	}
	return NewObject().
		Int("input_tokens", u.Input).Object("input_tokens_details", details).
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
