package rejection

import (
	"net/http"
	"regexp"

	"github.com/turnmend/turnmend/responses"
)

// chatSigns are the wordings that show how a server wants Chat Completions written.
var chatSigns = []sign{
	shows(`\bmax_tokens\b.{0,120}\b(?:use|instead|favou?r)\b.{0,20}\bmax_completion_tokens\b`, responses.NeedsCompletionTokens),
	shows(`\bstream_options\b|\binclude_usage\b`, responses.NoStreamOptions),
	shows(`\brole\W+user\W+after role\W+tool\b`, responses.NoUserAfterTool),
	shows(`\brole\W+system\W+after role\b`, responses.OneSystemMessage),
	shows(`\bids?\b.{0,400}\b(?:length (?:of )?9\b|9 (?:alphanumeric )?characters)`, responses.CallIDsOf9),
	shows(`(?:\b|_)ids?\b.{0,120}\b(?:length (?:of )?40\b|40 characters)`, responses.CallIDsOf40),
	shows(`reasoning_content.{0,60}(?:must be (?:passed|sent) back|is (?:missing|required))|missing\W+reasoning_content`, responses.NeedsChatReasoning),
	shows(`missing.{0,20}thought.signature|thought.signature.{0,20}(?:is )?(?:missing|required)`, responses.NeedsCallSignature),
}

// ChatQuirks returns the quirks that the wording shows of a server's Chat Completions, or nil.
func (r Rejection) ChatQuirks() []responses.Quirk { return firstSign(chatSigns, r.Path+" "+r.Message) }

var (
	namesResource = regexp.MustCompile(`(?i)\b(?:model|deployment|id)s?\b|(?:model|deployment)_?not`)
	modelLacksAPI = regexp.MustCompile(`(?i)unsupported_api_for_model|\bmodel\b.{0,120}\b(?:not support(?:ed)?|not (?:accessible|available))\b.{0,30}(?:/responses\b|\bresponses\W+(?:api|endpoint))`)
	badSignature  = regexp.MustCompile(`(?i)\b(?:corrupted|invalid)\b.{0,20}\b(?:thought.)?signature|signature is (?:not valid|invalid)`)
)

// UpstreamLacksResponses reports whether the rejection of a turn says that no model is served at /responses.
func (r Rejection) UpstreamLacksResponses() bool {
	notServed := r.Status == http.StatusNotFound || r.Status == http.StatusMethodNotAllowed || r.Status == http.StatusNotImplemented
	return notServed && r.NoSuchRoute() && !namesResource.MatchString(r.Code+" "+r.Message)
}

// ModelLacksResponses reports whether the rejection says that its model is not served at /responses.
func (r Rejection) ModelLacksResponses() bool {
	return modelLacksAPI.MatchString(r.Code + " " + r.Message)
}

// RefusesSignature reports whether a server could not verify the signature of some reasoning.
func (r Rejection) RefusesSignature() bool { return badSignature.MatchString(r.Message) }
