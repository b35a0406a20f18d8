package main

import "strings"

// The words of the conversations. No word is in two lists.
var (
	services = strings.Fields(`billing search login payroll shipping weather booking chat email invoice video music
		calendar maps photo news travel tax survey forum checkout ticket wallet recipe`)
	codeWords = strings.Fields(`falcon walnut copper tulip otter maple cobalt lemon badger violet marble pepper
		salmon cedar amber mango raven orchid granite ginger panda willow silver cherry zebra lotus quartz olive tiger bamboo`)
	nouns = strings.Fields(`parser cache queue buffer handler router logger session worker timer index schema
		encoder socket filter reader template cursor counter scheduler`)
)

// Filler, of which each sentence takes two nouns.
var (
	outputForms = []string{
		"// The %s is created once, and then shared with the %s.",
		"// Callers must close the %s before they release the %s.",
		"// An empty %s is valid, and leaves the %s unchanged.",
		"// The %s retries twice before it reports to the %s.",
		"// This function copies the %s, so the %s may be reused.",
		"// Errors from the %s are wrapped and passed to the %s.",
		"// The %s holds its lock while it updates the %s.",
		"// Old entries leave the %s whenever the %s is full.",
		"// The %s starts lazily, on the first call from the %s.",
		"// Tests replace the %s with a fake that records the %s.",
		"// The order of the %s matters only to the %s.",
		"// A slow %s never blocks the %s for long.",
	}
	reportForms = []string{
		"I read through the %s, and the way that it uses the %s looks correct to me.",
		"The comments on the %s agree with what the %s really does.",
		"There is some repetition between the %s and the %s, but it does no harm.",
		"The tests cover the %s well, including the case where the %s is empty.",
		"I checked how the %s shuts down, and it waits for the %s as it should.",
		"The names in the %s are clear, and they match those in the %s.",
		"Nothing in the %s depends on the inner details of the %s.",
		"Error handling in the %s follows the same pattern as in the %s.",
		"The %s is a little long, though it is easier to follow than the %s.",
		"I see no race between the %s and the %s, since both take the same lock.",
		"Memory use in the %s stays flat, however busy the %s becomes.",
		"The %s logs enough to explain any delay in the %s.",
	}
)
