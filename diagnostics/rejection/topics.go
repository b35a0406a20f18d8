package rejection

import (
	"regexp"
	"strings"
)

// A Topic is something that a message speaks of, which tells one remedy from another.
type Topic int

// The topics.
const (
	Images        Topic = iota
	NoAttachments       // the model takes no images, or no files, at all
	Pixels              // a picture's width and height, and not its bytes
	Shrinking           // something must be smaller
	Roles               // what a role or a tool's output may hold
	OutputFormat
	CompactionBlob
	Encoding // of characters
)

var topics = [...]*regexp.Regexp{
	Images: regexp.MustCompile(`(?i)image|vision|multi-?modal|picture|\b(?:png|jpe?g)\b`),
	NoAttachments: regexp.MustCompile(`(?i)(?:not|n't|no endpoints found that) (?:\w+ )?(?:supports?|accepts?) (?:the )?\W?(?:input_)?(?:images?|vision|files?|pdfs?|multi-?modal)(?:_url)?\W?(?: inputs?| content| attachments?)?(?:$|[.,;:]| (?:for|with|in|on|yet)\b)|` +
		`(?:^|[.:] |['"\x60])(?:input_)?(?:images?|vision|files?)(?:_url)?\W?(?: inputs?| content| attachments?)? (?:is |are )?(?:not|only) (?:\w+ )?(?:supported|enabled|allowed)|` +
		`not (?:a )?(?:multi-?modal|vision|vlm)|text-only|unknown variant \W(?:input_image|image_url|input_file)`),
	Pixels:         regexp.MustCompile(`(?i)pixel|dimension|width|height|resolution`),
	Shrinking:      regexp.MustCompile(`(?i)resize|patches|too (?:large|big)`),
	Roles:          regexp.MustCompile(`(?i)\brole\b|tool (?:message|result|output|call)`),
	OutputFormat:   regexp.MustCompile(`response_format`),
	CompactionBlob: regexp.MustCompile(`compaction blob`),
	Encoding:       regexp.MustCompile(`(?i)unicode|\butf-?(?:8|16)\b|code ?point|\bescape\b`),
}

// About reports whether the message speaks of a topic.
func (r Rejection) About(topic Topic) bool { return topics[topic].MatchString(r.Message) }

// Quotes reports whether the message holds a piece of the request as it was sent.
func (r Rejection) Quotes(text string) bool { return strings.Contains(r.Message, text) }

// Mentions reports whether the message has a snake_case name, in any case and with spaces or underscores.
func (r Rejection) Mentions(name string) bool {
	return strings.Contains(strings.ReplaceAll(strings.ToLower(r.Message), " ", "_"), name)
}

var plainWord = regexp.MustCompile(`[A-Za-z_]\w+`)

// Words returns the first words of the message, each as [Canonical] spells it.
func (r Rejection) Words() []string {
	words := plainWord.FindAllString(r.Message, 64)
	for i, word := range words {
		words[i] = Canonical(word)
	}
	return words
}

// Choices returns the allowed values for a key that has at most n. Where
// [Complaint.Allowed] holds no list, they may have only spaces between them.
func (r Rejection) Choices(n int) []string {
	if _, list, found := strings.Cut(r.Message, "one of"); found && len(r.Allowed) <= 1 {
		return plainWord.FindAllString(list, n)
	}
	return r.Allowed
}
