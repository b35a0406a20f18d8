package sanitize_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/internal/testenv"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

const rulesIntroduction = `<!-- Generated from the rules and profiles: UPDATE=1 go test ./sanitize -->
# Rules and profiles

Rules mend what the request itself shows, before the provider sees it. What only the provider knows is
[healed](repairs.md#healing) from its answer. Each edit is named in ` + "`X-Turnmend-Repairs`" + `, the metrics and the log line.
` + "`turnmend check`" + ` shows what they would do to a request, and ` + "`--rules-off`" + ` leaves any of them out.

## Rules

They run in this order. A rule that names profiles runs only for those, or where a provider's answer has shown the need.

| Rule | What it does | For |
|---|---|---|
`

const rulesDetails = `
### Ids

A *run* is a reasoning item, or a reference to one, and the model's items after it. Providers reject a run's ids unless
all are there, so they stay together or go together. Detaching removes an item's ` + "`id`" + ` and nothing else.

| ` + "`--ids`" + ` | Items lose their ids |
|---|---|
| ` + "`auto`" + ` | in summary requests; where an id is malformed or repeated; and where a model's item is not in a whole run |
| ` + "`strip`" + ` | everywhere |
| ` + "`keep`" + ` | never |

A run is whole when each item has a usable id, and the reasoning has a follower and can be found again, by its blob or
because storage is on. Items that need their id, such as file searches, approvals, programs, references and unknown types,
always keep it; on an ordinary turn their reasoning stays with them.

### Pairs

Calls and outputs are paired by occurrence, since call ids repeat. With ` + "`previous_response_id`, `conversation`" + ` or an
` + "`item_reference`" + `, the partner may be on the server, so pairs are left until the provider objects. ` + "`async`" + ` calls, waiting
programs, searches that the provider ran and outputs with no ` + "`call_id`" + ` are always left.

### Configuration updates

A ` + "`configuration_update`" + ` changes settings or tools in the middle of a history. For a server that lacks the item, what is in
force at the end goes into the request's own fields. The updates stay, for the server to refuse, if that would lose
something: in a stored conversation or a background request, when one may change tools that only the provider knows of or
removes a single method of an MCP server, or when they set more than 64 settings, the model, the input or the form of the reply.

### Summary requests

A client's own summary request is known by ` + "`X-Turnmend-Purpose: summary`, by a `metadata.purpose` of `summary` or" + `
` + "`compaction`" + `, by the marks that Codex and pi put on theirs, or by a configured pattern. A ` + "`compaction_trigger`" + ` is not one.

## Profiles

A profile is found from the upstream's host name, or by [asking the server](clients.md#what-a-server-is-asked). Profiles come from public bug reports and server source. Only ` + "`llamacpp`" + ` and ` + "`ollama`" + `
are tested against the real servers; the others are tested against a simulator. Where a protocol's support is unknown, the
provider is tried first. ` + "`store: false`" + ` is never dropped.

| Profile | Hosts | Other quirks | Parameters dropped | ` + "`/responses/compact` | `compaction_trigger` | `context_management`" + ` |
|---|---|---|---|---|---|---|
`

const quirkDetails = `
| Quirk | Meaning |
|---|---|
| ` + "`free_form_ids`" + ` | The provider's own ids break the usual format, and are not detached for it. |
| ` + "`stateless`" + ` | It stores nothing, so reasoning with no blob cannot be found again. |
| ` + "`ignores_server_history`" + ` | It would answer ` + "`previous_response_id`" + ` without the history, so that is expanded or refused. |
| ` + "`ignores_prompt`" + ` | It would answer without a stored ` + "`prompt`" + `, so that request is refused. |
| ` + "`needs_array_items`" + ` | An array in a tool's schema is given ` + "`items`" + ` before it is sent. |
| ` + "`complete_replies`" + ` | Its replies have all that strict clients need, so nothing is filled in. |
| ` + "`keeps_history`" + ` | It keeps responses and items itself, so by default turnmend keeps none. |
| ` + "`keeps_no_history`" + ` | It keeps neither, so turnmend always puts what a request names into the request. |
| ` + "`colliding_ids`" + ` | Two of its responses or items may get the same id. |
| ` + "`truncates_silently`" + ` | The server answers from a part of a history that is too long. One that cannot be made to fit gets an overflow from turnmend, and is not sent. |
| ` + "`verifies_tokens`" + ` | A [renewed token](promises.md#what-a-credential-is) keeps its data. |
| ` + "`disputes_store_false`" + ` | turnmend's summary requests send ` + "`store:false`" + ` only if the client does. |
| ` + "`chat_completions`" + ` | Turns go as [Chat Completions](clients.md#chat-completions-upstreams). The quirks below apply only to those. |
| ` + "`chat_completion_tokens`" + ` | The output's cap is sent as ` + "`max_completion_tokens`" + `. |
| ` + "`chat_no_stream_options`" + ` | ` + "`stream_options`" + ` is not sent. |
| ` + "`chat_no_hints`" + ` | ` + "`prompt_cache_key`" + `, ` + "`verbosity`" + `, ` + "`user`" + ` and the like are not sent. |
| ` + "`chat_no_user_after_tool`" + ` | A short assistant message goes between a tool's and a user's. |
| ` + "`chat_call_ids_40`" + ` | A call's id over 40 characters is hashed. |
| ` + "`chat_call_ids_9`" + ` | A call's id is hashed, unless it is nine letters and digits. |
| ` + "`chat_missing_reasoning`" + ` | An assistant's message with no ` + "`reasoning_content`" + ` gets its plain reasoning, or a stand-in. |
| ` + "`chat_missing_signature`" + ` | A step with no thought signature gets Gemini's stand-in. |
| ` + "`chat_ignores_format`" + ` | It would ignore ` + "`text.format`" + `, so that is refused. |
| ` + "`chat_ignores_strict`" + ` | It would ignore a tool's ` + "`strict`" + `, so that is refused. |
| ` + "`chat_ignores_attachments`" + ` | It would ignore a file or a sound recording, so those are refused. |
`

func codeList[S ~string](names []S) string {
	quoted := make([]string, len(names))
	for at, name := range names {
		quoted[at] = "`" + string(name) + "`"
	}
	return strings.Join(quoted, ", ")
}

func TestDocsListEveryRuleAndProfile(t *testing.T) {
	var page strings.Builder
	page.WriteString(rulesIntroduction)
	isRule := map[responses.Quirk]bool{}
	for _, rule := range sanitize.Rules() {
		isRule[responses.Quirk(rule.Name)] = true
		var profiles []string
		for _, p := range responses.Profiles() {
			if p.Has(responses.Quirk(rule.Name)) {
				profiles = append(profiles, p.Name)
			}
		}
		scope := codeList(profiles)
		if !rule.Dialect {
			scope = "all"
		} else if scope == "" {
			scope = "when learnt"
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", rule.Name, rule.Doc, scope)
	}
	page.WriteString(rulesDetails)
	support := map[responses.Support]string{responses.SupportUnknown: "unknown", responses.Supported: "provider", responses.Unsupported: "turnmend"}
	for _, p := range responses.Profiles() {
		others := slices.DeleteFunc(p.Quirks, func(q responses.Quirk) bool { return isRule[q] })
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s | %s | %s | %s |\n", p.Name, codeList(p.Hosts), codeList(others), codeList(p.DropParams),
			support[p.Compact], support[p.Trigger], support[p.ContextManagement])
	}
	page.WriteString(quirkDetails)
	for _, quirk := range responses.Quirks() {
		if !strings.Contains(page.String(), "\n| `"+string(quirk)+"` |") {
			t.Errorf("the quirk %s is not explained", quirk)
		}
	}
	testenv.Golden(t, "docs/rules.md", page.String())
}
