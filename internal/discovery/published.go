package discovery

import "regexp"

var snapshotDate = regexp.MustCompile(`-\d{4}-\d\d-\d\d$`)

// Published returns the input limit that OpenAI publishes for a model, or 0. Names
// match whole, since a model's successor or its chat variant may have another limit.
func Published(model string) int {
	const dateLength = len("-2006-01-02")
	if at := len(model) - dateLength; at > 0 && model[at] == '-' && snapshotDate.MatchString(model) {
		model = model[:at]
	}
	switch model {
	case "gpt-4o", "gpt-4o-mini":
		return 128_000
	case "o1", "o3", "o3-mini", "o3-pro", "o4-mini", "codex-mini-latest":
		return 200_000
	case "gpt-5", "gpt-5-mini", "gpt-5-nano", "gpt-5-codex", "gpt-5.1", "gpt-5.1-codex", "gpt-5.1-codex-mini", "gpt-5.1-codex-max",
		"gpt-5.2", "gpt-5.2-codex", "gpt-5.3-codex":
		return 272_000 // of 400,000, the rest is for output
	case "gpt-4.1", "gpt-4.1-mini", "gpt-4.1-nano":
		return 1_047_576
	}
	return 0
}
