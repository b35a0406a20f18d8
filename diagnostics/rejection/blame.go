package rejection

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// A blame is the place in the request that an error points at.
type blame struct {
	text  string // the innermost message, with only names and ids left in quotation marks
	prose string // the same message as rules see it

	complaint  Complaint
	place      place
	emptyValue bool // the value that is quoted as wrong is ""

	// root is a top-level parameter, and path leads from one of its elements to
	// the fault: "tools" and "function.name", or "input" and "content.0".
	root, path string
	indexed    bool
	item       int    // the index, if root is the input
	named      string // a field or parameter that the wording calls unknown or missing
	// union is set when a validator tried every type of item in turn. It then
	// complains of fields that belong to the wrong ones.
	union bool
}

// A place says whether a fault is in the tools that a request declares.
type place int

const (
	elsewhere  place = iota
	amongTools       // the parameter `tools` is blamed, as it also is for a bad tool_choice
	inTool
	inSchema // of a tool, or of the output format
)

const name = `([A-Za-z_]\w*(?:\.\w+|\[\d+\])*)`

var (
	unionPath   = regexp.MustCompile(`^input\.(?:str|list\[)`)
	unionIndex  = regexp.MustCompile(`\binput(?:\.list\[\S*\]\.|', ['"]list\[[^'"]*['"], )(\d+)`)
	typeTag     = regexp.MustCompile(`^(?:[A-Z]\w+|\w+_call(?:_output)?|message|reasoning)\.`)
	leadingPath = regexp.MustCompile(`^` + name)

	namePatterns = compile(
		`(?i)\b(?:unknown|unsupported|unrecognized|unexpected|missing|extra|invalid)(?: required| request| keyword)? `+
			`(?:param(?:eter)?|field|argument|property|key|name)(?:s|\(s\))?(?: supplied| in object)?(?:: *\[?'?| ')`+name,
		`(?i)\b(?:property|field|parameter|argument) '`+name+`'`,
		`(?i)\b(?:argument|parameter|field)s? (?:is )?not supported: *'?`+name,
		`(?i)\bdoes not support (?:the )?parameters?(?:: \[| )'?`+name,
		`^'?([a-z]+_\w+)'? (?:is )?not (?:supported|allowed|enabled)`,
		`(?i)'`+name+`' (?:is a required property|was unexpected)`,
		`(?i)\bnot permitted, field: '`+name,
		`(?i)^(?:body\.)?`+name+`: (?:extra inputs|field required)`,
		`(?i)\binvalid (?:(?:type|value) for )?'`+name+`'`,
		`(?i)\bmissing (?:the |required )*'`+name+`' (?:param|field|propert|key)`,
		`(?i)\bmissing (namespace|call_id|summary)\b`,
		`\bitem\['(\w+)'\]`,
		`\bremove the (reasoning_content)\b`,
	)
	knownParam = regexp.MustCompile(`(?i)\b(?:temperature|top_[pk]|top_logprobs|logprobs|(?:frequency|presence)_penalty|seed|` +
		`max_\w*tokens|max_tool_calls|parallel_tool_calls|tool_choice|prompt_cache_\w+|safety_identifier|service_tier|` +
		`stream_options|client_metadata|metadata|truncation|background|context_management|compact_threshold|` +
		`previous_response_id|reasoning(?:[._](?:effort|summary))|text\.(?:verbosity|format)|response_format|verbosity|` +
		`instructions|store|stream)\b|'(?:include|reasoning|text|user|conversation|tools|input|model)'|^(?:input|include|reasoning|conversation)\b`)
	aboutTools = regexp.MustCompile(`(?i)\btools?\b`)
	emptyValue = regexp.MustCompile(`(?i)\b(?:value|type|tag|variant):? (?:''|"")`)

	// schemaPath matches a path with its steps joined by dots; schemaWords and toolWords match prose.
	schemaPath  = regexp.MustCompile(`(?i)^(?:parameters|properties|\$defs|definitions)\b|(?:tools|functions)\..*\b(?:parameters|input_?schema)\b|^(?:text|response_format)\..*\bschema\b`)
	schemaWords = regexp.MustCompile(anyOf(`(?:invalid|unsupported|recursive|circular|tool|tools|function|input|parameters?) (?:json |tool |function )?schema`, `(?:invalid|unsupported) function parameters`,
		`schemas? (?:is )?(?:invalid|must|missing|validation|conversion|keyword|for (?:function|tool))`, `(?:\bin|compile|convert|converting) (?:the |a )?(?:json )?schema\b(?:$|[^ ]| [^i])`,
		`\btool parameters? `, `(?:pars|compil|build|generat)\w* (?:the |a )?grammar\b`, `\bgrammar is too (?:large|complex)`, `function declarations`, `\$(?:ref|defs)\b`))
	toolWords = regexp.MustCompile(`\b(?:tool|function) (?:names?|definitions?|descriptions?)\b|\btool types?\b|\btype of tool\b|\b(?:duplicated?|conflicting|invalid) tools?(?:$|:| §)|\b(?:tool|function) § (?:conflicts|is (?:already )?(?:defined|declared))`)

	lists = []string{"input", "messages", "contents", "tools", "functions"}

	// itemOnlyFields are never top-level parameters.
	itemOnlyFields = []string{"call_id", "id", "summary", "namespace", "arguments", "output", "content", "role", "status", "annotations", "phase", "reasoning_content"}
)

func compile(patterns ...string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(patterns))
	for i, pattern := range patterns {
		compiled[i] = regexp.MustCompile(pattern)
	}
	return compiled
}

// firstCapture returns the first group of the first pattern that matches.
func firstCapture(patterns []*regexp.Regexp, text string) string {
	for _, pattern := range patterns {
		if m := pattern.FindStringSubmatch(text); m != nil {
			return m[1]
		}
	}
	return ""
}

func blameOf(ls layers) blame {
	said := ls.merged()
	b := blame{text: withoutPrefix(masked(said.message, isToken)), item: -1}
	b.prose = prose(said.message)
	b.complaint = readComplaint(said.param, said.code, b.text)
	b.emptyValue = emptyValue.MatchString(responses.Head(said.message, 64))
	b.named = strings.Join(splitPath(firstCapture(namePatterns, b.text)), ".")
	b.union = unionPath.MatchString(said.param) || strings.Contains(b.text, " input.str ") || strings.Contains(b.text, "\ninput.str\n")
	if b.union {
		b.root = "input"
		b.named = ""
		for _, l := range ls {
			if m := unionIndex.FindStringSubmatch(l.param + " " + l.message); m != nil {
				b.item = index(m[1])
				break
			}
		}
		return b
	}

	if steps := elementPath(b.complaint.Paths); steps != nil {
		b.root = strings.ToLower(steps[0])
		b.indexed = true
		b.path = typeTag.ReplaceAllString(strings.Join(steps[2:], "."), "")
		if b.root == "input" {
			b.item = index(steps[1])
		}
	} else if said.param != "None" && !isSentence(said.param) { // LiteLLM prints Python's null
		b.root = leadingPath.FindString(said.param)
	}
	// `input.content` is a field of some item, with no word of which.
	if field, ok := strings.CutPrefix(b.named, "input."); ok && b.root == "" && slices.Contains(itemOnlyFields, field) {
		b.root = "input"
		b.named = field
	}
	b.place = b.findPlace()
	return b
}

// isSentence reports whether a provider has put its message in param.
func isSentence(param string) bool {
	return strings.Count(param, " ") > 3 && !strings.Contains(param, "[")
}

// elementPath finds the first path into an element of a list, or a later one
// that goes deeper the same way. It starts with the list and the index.
func elementPath(paths [][]string) []string {
	var found []string
	for _, path := range paths {
		steps := fromList(path)
		if len(steps) > len(found) && slices.Equal(steps[:len(found)], found) {
			found = steps
		}
	}
	// A tool that an item declares is a tool all the same.
	if len(found) > 3 && found[2] == "tools" && index(found[3]) >= 0 {
		return found[2:]
	}
	return found
}

func fromList(path []string) []string {
	for i := 0; i+1 < len(path) && path[i] != "properties"; i++ {
		if slices.Contains(lists, strings.ToLower(path[i])) && index(path[i+1]) >= 0 {
			return path[i:]
		}
	}
	return nil
}

func (b blame) findPlace() place {
	isSchema := func(path []string) bool { return schemaPath.MatchString(strings.Join(path, ".")) }
	complains := b.complaint.Kind != Other
	onlyAboutTools := aboutTools.MatchString(b.prose) && !aboutHistory.MatchString(b.prose)
	switch {
	case b.indexed && b.inHistory():
		return elsewhere
	case slices.ContainsFunc(b.complaint.Paths, isSchema) || schemaWords.MatchString(b.prose):
		return inSchema
	case b.indexed:
		return inTool
	case b.inHistory() || strings.Contains(b.prose, "tool choice"):
		return elsewhere
	case b.root == "name", complains && toolWords.MatchString(b.prose):
		return inTool
	case b.root == "tools", b.root == "" && complains && onlyAboutTools:
		return amongTools
	}
	return elsewhere
}

// inTools reports whether the fault is surely in a tool or a schema.
func (b blame) inTools() bool { return b.place == inTool || b.place == inSchema }

func index(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return -1
	}
	return int(n)
}

// inHistory reports whether the input is blamed, by its own name or by the one
// that it has after a relay's translation.
func (b blame) inHistory() bool {
	return b.root == "input" || b.root == "messages" || b.root == "contents"
}

// inItem reports whether the fault lies inside an item.
func (b blame) inItem() bool {
	if b.inTools() {
		return false
	}
	if b.inHistory() && b.indexed {
		return true
	}
	if b.indexed || b.named == "" || b.named == "input" {
		return false
	}
	namesItemField := slices.Contains(itemOnlyFields, b.named) || strings.Contains(" "+b.text, " input: ")
	return b.inHistory() || b.root == "" && namesItemField
}

// field is the path of the fault inside its item.
func (b blame) field(reason Reason) string {
	if !b.inItem() {
		return ""
	}
	path := b.path
	if b.indexed && b.root != "input" {
		// The path is in a relay's translation: only a field's name carries over.
		if reason != UnknownItemField && reason != MissingItemField {
			return ""
		}
		path = path[strings.LastIndexByte(path, '.')+1:]
	}
	aboutField := reason == UnknownItemField || reason == MissingItemField || !b.indexed
	nameIsInPath := fromList(splitPath(b.named)) != nil || strings.HasSuffix("."+path, "."+b.named)
	if !aboutField || b.named == "" || nameIsInPath {
		return path
	}
	return strings.TrimPrefix(path+"."+b.named, ".")
}

// param is the top-level parameter that is blamed.
func (b blame) param(reason Reason) string {
	if b.inItem() || b.item >= 0 {
		return ""
	}
	param := b.root
	switch reason {
	case ToolChoiceWithoutTools:
		return "tool_choice"
	case ConflictingTools:
		return "tools"
	case PreviousResponseNotFound, PreviousResponseUnsupported:
		if strings.Contains(strings.ToLower(b.text), "conversation") {
			return cmp.Or(param, "conversation")
		}
		return cmp.Or(param, "previous_response_id")
	case RequestTooLarge:
		param = cmp.Or(param, b.named)
	case UnsupportedParameter, InvalidParameter, UnmetProviderRequirement:
		// xAI answers with the names that it uses inside: presencePenalty.
		param = cmp.Or(param, snakeCase(b.named), b.paramInWording())
	}
	// A path goes no further than the first list: tools[2].type is about tools.
	steps := splitPath(param)
	if i := slices.IndexFunc(steps, func(step string) bool { return index(step) >= 0 }); i >= 0 {
		steps = steps[:i]
	}
	return reportedName(strings.Join(steps, "."))
}

func (b blame) paramInWording() string {
	switch known := knownParam.FindString(b.text); {
	case strings.Contains(prose(b.text), "encrypted content"):
		return "include"
	case known != "":
		return strings.ToLower(strings.Trim(known, "'"))
	case aboutTools.MatchString(b.text):
		return "tools"
	}
	return ""
}

const idToken = `([^\s',]*[^\s',.])`

var idPatterns = compile(
	`(?i)\bitem '`+idToken+`' of type`,
	`(?i)\b(?:with|for) (?:call[_ ])?id:? '?`+idToken,
	`(?i)\bno tool output found for (?:\w+ )*?call '?`+idToken,
	`(?i)\.(?:call_)?id': '`+idToken+`'`,
	`(?i)\bfor item '?`+idToken,
	`\b((?:msg|rs|fc|fco|ctc|ws|fs|ig|ci|cmp|item|call|toolu|tooluse)_[\w-]*[A-Z0-9][\w-]*)`,
)

// blamedID finds the item id or call id that a message names first.
func blamedID(text string, reason Reason) string {
	if reason.index() > InvalidEncryptedContent.index() { // the catalogue lists the reasons about items first
		return ""
	}
	if id := firstCapture(idPatterns, text); id != blank {
		return id
	}
	return ""
}
