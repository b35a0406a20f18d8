package redact

import (
	"regexp"
	"strings"

	"github.com/turnmend/turnmend/internal/vocabulary"
	"github.com/turnmend/turnmend/responses"
)

// A place is a kind of position in a request. It decides what is kept there.
type place uint8

const (
	inData      place = iota // the client's own: every key, string and number is replaced
	inRequest                // the top level
	inProtocol               // under a field that we know
	inUnknown                // under one that we do not: only names are kept
	inNames                  // a schema's map from names to schemas
	inMetadata               // data, apart from the marks of a summary request
	inOutput                 // a tool's result, which is either parts or data
	inPart                   // of a result: only the keys and words that we know are kept
	inTypedData              // of a result: a part of an unknown type, which keeps only the keys that parts have
	inMark                   // the value of a summary request's mark
)

// contents gives the place under each field whose keys are not the protocol's.
var contents = map[string]place{
	"metadata": inMetadata, "client_metadata": inMetadata,
	"output": inOutput,

	"properties": inNames, "$defs": inNames, "definitions": inNames, "patternProperties": inNames,
	"dependentSchemas": inNames, "dependencies": inNames,

	"arguments": inData, "args": inData, "input": inData, "result": inData, "structuredContent": inData,
	"headers": inData, "extra_headers": inData, "variables": inData, "env": inData, "attributes": inData, "logit_bias": inData,
	"enum": inData, "const": inData, "default": inData, "example": inData, "examples": inData, "dependentRequired": inData, "mapping": inData,
}

var (
	protocolName = regexp.MustCompile(`^[$_]{0,2}[a-z][A-Za-z0-9_]{0,63}$`)
	metaSchema   = regexp.MustCompile(`^https?://json-schema\.org/(draft-0\d|draft/20\d\d-\d\d)/schema#?$`)
)

// looksLikeProtocol reports whether a name is spelled as a field or a type would be.
func looksLikeProtocol(name string) bool { return protocolName.MatchString(name) }

// isOpen reports whether names that we do not know are kept. A provider's
// rejection of an unknown field or type can be repeated only with its name.
func (p place) isOpen() bool { return p == inRequest || p == inProtocol || p == inUnknown }

// ofObject tells the parts of a tool's result from its data.
func (p place) ofObject(object responses.Value) place {
	if p != inOutput {
		return p
	}
	kind := object.Get("type")
	switch {
	case vocabulary.IsWord(kind.Str()), object.Get("stdout").Exists(), object.Get("outcome").IsObject():
		return inPart
	case kind.Exists():
		return inTypedData
	}
	return inData
}

// member says whether a member of an object keeps its key, and what place its value is in.
func (p place) member(member responses.Value) (keepsKey bool, inside place) {
	key := member.Key()
	switch p {
	case inRequest, inProtocol, inUnknown:
		return p.openMember(key)
	case inNames:
		return false, inProtocol
	case inPart:
		if vocabulary.IsPartField(key) {
			return true, inPart
		}
		return false, inData
	case inTypedData:
		return vocabulary.IsPartField(key), inData
	}
	if p.isSummaryMark(key, member.Str()) {
		return true, inMark
	}
	return p == inMetadata && key == "x-codex-turn-metadata", inData
}

func (p place) openMember(key string) (keepsKey bool, inside place) {
	if p == inRequest && key == "input" {
		return true, inProtocol
	}
	if content, special := contents[key]; special {
		return true, p.narrow(content)
	}
	if vocabulary.IsField(key) {
		return true, p.narrow(inProtocol)
	}
	if looksLikeProtocol(key) {
		return true, inUnknown
	}
	return false, inData
}

// narrow sees to it that nothing under an unknown field counts as protocol.
func (p place) narrow(inside place) place {
	switch {
	case p != inUnknown:
		return inside
	case inside == inProtocol:
		return inUnknown
	}
	return inData
}

// isSummaryMark knows the members that sanitize.IsSummary goes by. Codex's is inside a string.
func (p place) isSummaryMark(key, value string) bool {
	if p == inMetadata && key == "purpose" {
		return strings.EqualFold(value, "summary") || strings.EqualFold(value, "compaction")
	}
	return key == "request_kind" && value == "compaction"
}

func (p place) keepsString(key, text string) bool {
	switch p {
	case inProtocol:
		return key == "model" || vocabulary.IsChoice(key, text) || key == "$schema" && metaSchema.MatchString(text)
	case inPart:
		return vocabulary.IsChoice(key, text)
	}
	return p == inMark
}
