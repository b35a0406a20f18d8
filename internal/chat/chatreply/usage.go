package chatreply

import "github.com/turnmend/turnmend/responses"

// takeUsage keeps the last count. Some providers repeat it in every chunk, so counts are never added.
func (a *answer) takeUsage(given responses.Value) {
	input := given.Get("prompt_tokens").Int()
	output := given.Get("completion_tokens").Int()
	if input <= 0 && output <= 0 {
		return
	}
	details := given.Get("prompt_tokens_details")
	written := details.Get("cache_write_tokens")
	reasoning := given.Get("completion_tokens_details").Get("reasoning_tokens").Int()
	if unlisted := given.Get("total_tokens").Int() - input - output; unlisted > 0 { // Gemini and xAI count reasoning only in the total
		output += unlisted
		reasoning = max(reasoning, unlisted)
	}
	usage := responses.Usage{
		Input: input, Output: output, Written: written.Int(), CountsWrites: written.IsNumber(),
		Cached: max(details.Get("cached_tokens").Int(), given.Get("prompt_cache_hit_tokens").Int(), given.Get("cached_tokens").Int()),
	}
	a.usage = usage.JSON()
	if reasoning > 0 {
		a.usage = responses.Set(a.usage, "output_tokens_details", responses.NewObject().Int("reasoning_tokens", reasoning).String())
	}
}
