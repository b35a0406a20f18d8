package rejection

import (
	"regexp"
	"slices"
	"strings"
)

// This file gives a reason from where an error points and what kind of
// complaint it is, whatever its wording.

var (
	// These match the path inside an item.
	callIDField     = regexp.MustCompile(`(?i)(?:call_id|tool_?use[._]?id|tool_calls\.\d+\.id)$`)
	toolNameField   = regexp.MustCompile(`(?i)(?:^|function\.|tool_?use\.)name$`)
	attachmentField = regexp.MustCompile(`image|file_|source`)
	partTypeField   = regexp.MustCompile(`^(?:content|output)\.\d+\.type$`)

	// These match prose.
	saysUnsupported = regexp.MustCompile(unsupported)
	aboutAttachment = regexp.MustCompile(`\b(?:` + attachment + `|png|jpe?g|gif|webp|base64|screenshots?)\b`)
	aboutHistory    = regexp.MustCompile(`\b(?:messages?|items?|roles?|turns?|assistant|content|` + toolCall + `)\b`)
	aboutBody       = regexp.MustCompile(`\b(?:body|payload|request|json)\b`)
	aboutSystem     = regexp.MustCompile(`\b(?:system|developer)\b`)
	aboutName       = regexp.MustCompile(`\bnames?\b`)
)

// blamesKind reports whether the fault is in a tool or an item as a whole, or in its type.
func (b blame) blamesKind() bool { return b.path == "" || b.path == "type" }

func (b blame) inParameter() bool { return b.root != "" && !b.inHistory() }

// toolReason is for a fault in the declaration of a tool.
func toolReason(b blame) Reason {
	kind := b.complaint.Kind
	switch {
	case b.place == inSchema:
		return InvalidToolSchema
	case kind == Duplicate, kind == Conflict && b.path == "":
		return ConflictingTools
	case kind == UnknownKey:
		return UnsupportedParameter
	case kind == Missing:
		return InvalidParameter
	case toolNameField.MatchString(b.path), b.root == "name", b.path == "" && aboutName.MatchString(b.prose):
		return InvalidToolName
	case saysUnsupported.MatchString(b.prose), kind == BadValue && b.blamesKind():
		return UnsupportedParameter
	}
	return InvalidParameter
}

// itemReason is for a fault inside an item. It is Unknown if neither the field
// nor the kind of complaint says more than that.
func itemReason(b blame) Reason {
	kind := b.complaint.Kind
	switch {
	case kind == UnknownKey && !b.refusesContent():
		return UnknownItemField
	case kind == Missing && !strings.Contains(b.prose, "passed back"):
		return MissingItemField
	case callIDField.MatchString(b.path):
		return InvalidCallID
	case b.path == "id":
		return InvalidItemID
	case toolNameField.MatchString(b.path):
		return InvalidToolName
	case attachmentField.MatchString(b.path), slices.ContainsFunc(b.complaint.Names, attachmentField.MatchString) && kind == Conflict:
		return InvalidAttachment
	case kind == TooMany:
		return InvalidItem
	case kind == TooLong && !aboutAttachment.MatchString(b.prose):
		return ItemTooLarge
	case partTypeField.MatchString(b.path):
		return InvalidContentPart
	case b.emptyValue && b.blamesKind():
		return MissingItemField
	case b.path == "type":
		return UnsupportedItemType
	}
	return Unknown
}

var aboutKey = regexp.MustCompile(`param|field|key|argument|propert|\bname\b|extra`)

// refusesContent tells "input[3]: images are not supported", which is about what
// an item is or holds, from a complaint about one of its keys.
func (b blame) refusesContent() bool {
	if aboutKey.MatchString(b.prose) {
		return false
	}
	last := b.path[strings.LastIndexByte(b.path, '.')+1:]
	return slices.Contains([]string{"", "type", "role", "content", "output"}, last) || index(last) >= 0 || attachmentField.MatchString(b.path)
}

// listedReason tells from the values that would be accepted what was refused.
func listedReason(b blame) Reason {
	allows := func(values ...string) bool {
		return slices.ContainsFunc(b.complaint.Allowed, func(v string) bool { return slices.Contains(values, v) })
	}
	switch {
	case b.complaint.Kind != BadValue, b.inParameter():
		return Unknown
	case allows("function_call", "item_reference", "apply_patch_call", "code_interpreter_call", "message"):
		return UnsupportedItemType
	case allows("input_text", "output_text", "summary_text", "reasoning_text", "input_image", "image_url", "refusal"):
		return InvalidContentPart
	}
	return Unknown
}

// looseReason is for an error that no wording, code or status explains.
func looseReason(b blame) Reason {
	kind := b.complaint.Kind
	switch {
	case b.place == amongTools:
		return toolReason(b)
	case slices.Equal(b.complaint.Allowed, []string{"true"}) || slices.Equal(b.complaint.Allowed, []string{"false"}):
		return UnmetProviderRequirement
	case b.inParameter():
		return parameterReason(b)
	case kind == Other && !b.inHistory():
		return Unknown
	case kind == Order && aboutSystem.MatchString(b.prose):
		return UnmetProviderRequirement
	case kind == Order || kind == NoMatch:
		return InvalidItem
	case kind == TooMany:
		return RequestTooLarge
	case aboutAttachment.MatchString(b.prose):
		return InvalidAttachment
	case kind == Unreadable:
		return unreadableReason(b)
	case kind == UnknownKey:
		return UnsupportedParameter
	case kind == Other:
		return Unknown
	case b.inHistory(), aboutHistory.MatchString(b.prose) && !knownParam.MatchString(b.text):
		return InvalidItem
	}
	return parameterReason(b)
}

func parameterReason(b blame) Reason {
	unsupported := saysUnsupported.MatchString(b.prose) && b.complaint.Kind != OutOfRange
	if b.complaint.Kind == UnknownKey || unsupported {
		return UnsupportedParameter
	}
	return InvalidParameter
}

func unreadableReason(b blame) Reason {
	switch {
	case b.inHistory() || strings.Contains(b.prose, "arguments"):
		return InvalidItem
	case strings.Contains(b.prose, "deserialize"): // the JSON was read, and has the wrong shape
		return InvalidParameter
	case aboutBody.MatchString(b.prose):
		return UnreadableRequest
	case b.complaint.Line > 0: // a bare parser's error comes from JSON in a string: a call's arguments
		return InvalidItem
	}
	return Unknown
}
