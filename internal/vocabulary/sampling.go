package vocabulary

import "slices"

var sampling = []string{"temperature", "top_p", "top_k", "min_p", "top_logprobs", "logprobs", "seed", "frequency_penalty", "presence_penalty", "repetition_penalty"}

// IsSampling reports whether a parameter only tunes how tokens are sampled.
func IsSampling(path string) bool { return slices.Contains(sampling, path) }
