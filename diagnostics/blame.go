package diagnostics

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A blame is the place in the request that an error points at.
type blame struct {
	text string // the innermost message, with only names and ids left in quotation marks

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

const name = `([A-Za-z_]\w*(?:\.\w+|\[\d+\])*)`

var (
	indexedPath = regexp.MustCompile(`\b(input|messages|contents|tools|functions)(?:\[(\d+)\]|[./](\d+))((?:[./]\w+|\[\d+\])*)`)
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

	// itemOnlyFields are never top-level parameters.
	itemOnlyFields = []string{"call_id", "id", "summary", "namespace", "arguments", "output", "content", "role", "status", "annotations", "phase", "reasoning_content"}
	// paramAliases gives the parameter that holds what a provider calls by another name.
	paramAliases = map[string]string{
		"compact_threshold": "context_management",
		"reasoning_effort":  "reasoning.effort",
		"reasoning_summary": "reasoning.summary",
		"verbosity":         "text.verbosity",
	}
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

var brackets = strings.NewReplacer("[", ".", "]", "", "/", ".")

func blameOf(ls layers) blame {
	said := ls.merged()
	b := blame{text: withoutPrefix(masked(said.message, isToken)), item: -1}
	b.named = brackets.Replace(firstCapture(namePatterns, b.text))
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

	m := indexedPath.FindStringSubmatch(said.param)
	if inText := indexedPath.FindStringSubmatch(b.text); m == nil || inText != nil && strings.HasPrefix(inText[0], m[0]+".") {
		m = inText
	}
	if m == nil {
		if said.param != "None" { // LiteLLM prints Python's null
			b.root = leadingPath.FindString(said.param)
		}
		return b
	}
	b.root = m[1]
	b.indexed = true
	b.path = typeTag.ReplaceAllString(strings.TrimPrefix(brackets.Replace(m[4]), "."), "")
	if b.root == "input" {
		b.item = index(m[2] + m[3])
	}
	return b
}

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
	if b.inHistory() && b.indexed {
		return true
	}
	return !b.indexed && b.named != "" && b.named != "input" && (b.root == "" || b.inHistory()) &&
		(b.inHistory() || slices.Contains(itemOnlyFields, b.named) || strings.Contains(" "+b.text, " input: "))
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
	if !aboutField || b.named == "" || indexedPath.MatchString(b.named) || strings.HasSuffix("."+path, "."+b.named) {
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
	case PreviousResponseNotFound, PreviousResponseUnsupported:
		if strings.Contains(strings.ToLower(b.text), "conversation") {
			return cmp.Or(param, "conversation")
		}
		return cmp.Or(param, "previous_response_id")
	case RequestTooLarge:
		param = cmp.Or(param, b.named)
	case UnsupportedParameter, InvalidParameter, UnmetProviderRequirement:
		// xAI answers with the names that it uses inside: presencePenalty.
		named := strings.ToLower(wordBoundary.ReplaceAllString(b.named, "${1}_$2"))
		param = cmp.Or(param, named, b.paramInWording())
	}
	// A path goes no further than the first list: tools[2].type is about tools.
	steps := strings.Split(brackets.Replace(param), ".")
	if i := slices.IndexFunc(steps, func(step string) bool { return index(step) >= 0 }); i >= 0 {
		steps = steps[:i]
	}
	param = strings.Join(steps, ".")
	return cmp.Or(paramAliases[param], param)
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
