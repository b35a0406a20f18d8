package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/proxy"
	"github.com/turnmend/turnmend/sanitize"
)

const silentTruncation = "silent_truncation"

// An advice explains a cause. Its sentences have code between backticks.
type advice struct{ Fault, Meaning, Fix string }

// mendedBy names the main rules that prevent or heal each rejection.
var mendedBy = map[rejection.Reason][]string{
	rejection.MissingRequiredReasoningItem:  {"detach_id"},
	rejection.ReasoningWithoutFollowingItem: {"detach_id"},
	rejection.ItemNotFound:                  {"detach_id"},
	rejection.ItemNotPersisted:              {"detach_id"},
	rejection.ItemFromOtherAccount:          {"detach_id"},
	rejection.InvalidItemID:                 {"detach_id"},
	rejection.InvalidCallID:                 {"long_call_id"},
	rejection.DuplicateItem:                 {"repeated_item", "repeated_call_id", "repeated_output"},
	rejection.MissingToolOutput:             {"missing_output"},
	rejection.OrphanToolOutput:              {"orphan_output"},
	rejection.InvalidToolName:               {"tool_name"},
	rejection.UnknownItemField:              {"unknown_field", "drop_field"},
	rejection.MissingItemField:              {"required_field", "fill_field"},
	rejection.InvalidContentPart:            {"part_type"},
	rejection.InvalidAttachment:             {"attachment"},
	rejection.ItemTooLarge:                  {"oversized"},
	rejection.InvalidEncryptedContent:       {"strip_blob"},
	rejection.ContainerExpired:              {"expired_container"},
	rejection.ToolChoiceWithoutTools:        {"tool_choice_without_tools"},
	rejection.InvalidToolSchema:             {"loosen_schema"},
	rejection.ConflictingTools:              {"repeated_tool", "drop_tool"},
	rejection.UnsupportedParameter:          {"drop_param", "clamp_value", "drop_tool"},
	rejection.InvalidParameter:              {"clamp_value"},
	rejection.RequestTooLarge:               {"evict_image"},
}

// advise returns the catalogues' advice, changed to fit the upstream's settings.
func (c config) advise(cause diagnostics.Cause, names diagnostics.Parties) advice {
	s := c.of(names.Upstream)
	if cause.Own {
		entry, declared := apierror.Lookup(cause.Name)
		if !declared {
			return advice{}
		}
		a := advice{string(entry.Party), entry.Cause, entry.Fix}
		if s != nil {
			a.Fix = s.fixForOwnError(entry, names.Model)
		}
		return a
	}
	entry := rejection.Reason(cause.Name).Entry()
	a := advice{string(entry.Fault), entry.Meaning, entry.Fix}
	if s != nil {
		a.Fix = s.fixForRejection(entry, names.Model)
	}
	return a
}

func (s *settings) fixForRejection(entry rejection.Entry, model string) string {
	fix := entry.Fix
	switch entry.Reason {
	case rejection.Unknown:
		return "Find its fingerprint under Unknown rejections, and follow the steps there."
	case rejection.ContextLengthExceeded:
		return s.fixForOverflow(model)
	case rejection.PreviousResponseNotFound, rejection.PreviousResponseUnsupported:
		return "Have the client send its whole history. " + s.aboutKeeping()
	case rejection.MissingRequiredReasoningItem, rejection.ReasoningWithoutFollowingItem:
		fix = "Have the client send each reasoning item back with the items that follow it." + s.aboutIDs()
	case rejection.ItemFromOtherAccount:
		fix = "Pin each conversation to one account." + s.aboutIDs()
	case rejection.InvalidItemID:
		fix = "Have the client send item ids as they came, and invent none." + s.aboutIDs()
	case rejection.UnsupportedParameter:
		fix += s.aboutParameters()
	}
	if strings.Contains(fix, "`--profile`") && s.Profile.Name != "" {
		fix += fmt.Sprintf(" The profile in force is `%s`, %s.", s.Profile.Name, s.ProfileSource())
	}

	rules := mendedBy[entry.Reason]
	off := slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return !slices.Contains(s.RulesOff, rule) })
	if len(off) > 0 || s.Report && len(rules) > 0 {
		fix = withoutPromises(fix)
	}
	if len(off) > 0 {
		fix += fmt.Sprintf(" `--rules-off` has switched off %s, which can mend this.", codeList(off))
	}
	if s.Report && len(rules) > 0 {
		fix += " This upstream is in report mode, so nothing is mended. `mode: enforce` would try."
	}
	return fix
}

// withoutPromises removes the sentences of a fix that say what turnmend does about the fault.
func withoutPromises(fix string) string {
	sentences := strings.SplitAfter(fix, ". ")
	at := slices.IndexFunc(sentences, func(sentence string) bool { return strings.HasPrefix(sentence, "turnmend ") })
	if at < 0 {
		return fix
	}
	return strings.TrimSpace(strings.Join(sentences[:at], ""))
}

func codeList(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

func (s *settings) aboutIDs() string {
	switch {
	case s.IDPolicy() == sanitize.IDsKeep:
		return " `--ids keep` forbids turnmend to detach ids; `auto` would let it."
	case s.Report || slices.Contains(s.RulesOff, "detach_id"):
		return ""
	case s.IDPolicy() == sanitize.IDsStrip:
		return " `--ids strip` is in force, so every id that an item can do without is detached already."
	}
	return " turnmend detaches the ids that look at fault; `--ids strip` detaches all that it can."
}

func (s *settings) aboutParameters() string {
	about := ""
	if len(s.DropTools) > 0 {
		about += " It lists " + codeList(s.DropTools) + " now."
	}
	if len(s.Profile.KeepParams) > 0 {
		about += " `keep_params` forbids edits to " + codeList(s.Profile.KeepParams) + "."
	}
	return about
}

func (s *settings) fixForOverflow(model string) string {
	window := s.windowOf(model)
	fix := "No window is known for this model, so compaction waits for an overflow. With `--context-window` it starts sooner."
	if found := s.foundWindow(model); window > 0 {
		fix = fmt.Sprintf("The window is set to %s tokens: lower it if the provider takes fewer.", count(window))
	} else if found != nil {
		fix = fmt.Sprintf("The window is %s tokens, %s. Set `--context-window` only if the provider takes fewer.", count(found.Window), windowSource(found.WindowSource))
	}
	switch {
	case s.NoCompaction:
		return "`--no-compaction` is set, so the client must shorten its own history. Remove it to let turnmend compact."
	case s.Report:
		return "This upstream is in report mode, so nothing new is compacted. `mode: enforce` would compact. " + fix
	}
	return fix + " A single message larger than the window must be split."
}

func (s *settings) aboutKeeping() string {
	switch {
	case s.Report:
		return "This upstream is in report mode, so turnmend keeps no responses."
	case s.Keeping() == proxy.KeepAuto:
		return "Until a client relies on a response, turnmend may keep it only in this replica's memory, for an hour. To keep all of them over restarts and across replicas, change `auto` to `store`."
	case s.Keeping() == proxy.KeepInMemory:
		return "turnmend keeps responses in this replica's memory, for an hour. To keep them over restarts and across replicas, change `memory` to `store`."
	case s.Keeping() == proxy.KeepInStore:
		return "turnmend keeps responses in the store, but none that had `store: false`. If they go too soon, raise `--responses-size`."
	}
	return "Or let turnmend keep responses, with `--keep-responses memory` or `store`."
}

func (s *settings) fixForOwnError(entry *apierror.Error, model string) string {
	switch entry.Code {
	case "previous_response_not_found", "item_not_found", "history_on_server", "previous_response_unsupported":
		return "Have the client send its whole history in `input`, with no `conversation`. " + s.aboutKeeping()
	case "response_not_found":
		return "Check the id and the API key. " + s.aboutKeeping()
	}
	var fix string
	switch {
	case entry.Code == silentTruncation && s.windowOf(model) > 0:
		fix = fmt.Sprintf("The window is set to %s tokens, and the server takes fewer. Lower it, or start the server with a larger context.", count(s.windowOf(model)))
	case entry.Code == silentTruncation && s.foundWindow(model) != nil:
		found := s.foundWindow(model)
		fix = fmt.Sprintf("The window in use is %s tokens, %s. ", count(found.Window), windowSource(found.WindowSource)) + entry.Fix
	case entry.Code == "upstream_tls" && s.RootCAs != nil:
		fix = "Check that `upstream_ca` holds the CA of its certificate, and that the certificate is valid for this host and date."
	case strings.Contains(entry.Fix, "set `summary_model`") && s.SummaryModel != "":
		fix = strings.Replace(entry.Fix, "set `summary_model`", "choose another `summary_model` than `"+s.SummaryModel+"`", 1)
	}
	return cmp.Or(fix, entry.Fix)
}
