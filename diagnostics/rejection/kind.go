package rejection

import (
	"regexp"
	"strings"
)

// A Kind says what is wrong with the thing that a rejection points at.
type Kind int

// The kinds of complaint.
const (
	Other      Kind = iota
	UnknownKey      // the key, parameter or feature is not taken at all
	BadValue        // the key is taken, but not this value
	Missing         // a required key is absent
	Empty           // null or empty where that is not allowed
	WrongType       // another JSON type was wanted
	OutOfRange      // a number
	TooLong         // a string, or bytes
	TooMany         // a count
	Duplicate       // something that must be unique is not
	BadFormat       // a pattern or allowed characters
	Unreadable      // could not parse, decode, decrypt or download
	Conflict        // two things cannot go together
	NoMatch         // no variant of a union matched, with no more said
	Order           // must be first, last or alternate
)

func (k Kind) String() string {
	return [...]string{
		"Other", "UnknownKey", "BadValue", "Missing", "Empty", "WrongType", "OutOfRange", "TooLong",
		"TooMany", "Duplicate", "BadFormat", "Unreadable", "Conflict", "NoMatch", "Order",
	}[k]
}

// A family is the ways of saying one thing. Its patterns match a sentence's
// text, or a code spelt as words.
type family struct {
	kind    Kind
	wording *regexp.Regexp
}

func means(kind Kind, patterns ...string) family {
	return family{kind, regexp.MustCompile(anyOf(patterns...))}
}

const (
	not     = `(?:\bnot|n't|cannot|\bnever|no longer)`
	key     = `(?:param(?:eter)?|field|key|arg(?:ument)?|propert(?:y|ie)|attribute|option|keyword|member)s?\b`
	refused = `(?:unsupported|disallowed|forbidden|prohibited|deprecated|unavailable|` + not + ` (?:be |currently |yet )*(?:support|allow|permit|accept|recogni[sz]|enabled|implement|available|expected))`
	strange = `(?:unknown|unrecogni[sz]ed|unexpected|unsupported|unhandled|illegal)`
	counted = `(?:items?|elements?|entries|images?|tools?|functions?|messages?|files?|documents?|blocks?|parts?|properties|keys|pairs|values|pages|sequences|attachments?|breakpoints?)\b`
	gap     = `[^.;]{0,60}`
)

// exact are wordings with one meaning. The first that matches wins.
var exact = []family{
	means(Conflict, `mutually exclusive`, `\bconflict`, `\btogether\b`, `at the same time`, `simultaneous`, `in (?:combination|conjunction) with`,
		not+` (?:[a-z]+ ){0,2}both\b`, `\bboth\b`+gap+not, `(?:only|exactly|at most) (?:[a-z]+ )?one of\b`, `incompatible with (?:`+token+`(?:$|[^ ]| [^m])|thinking|tools)`,
		not+` be (?:combined|(?:used|set|specified|provided) (?:with|alongside|when) `+token+`)`, `\balongside\b`),
	means(Duplicate, `\bduplicat`, `\bunique\b`, `non-unique`, `more than once`, `\btwice\b`, `multiple times`, `already (?:exists|(?:been )?(?:used|defined|declared|in use))`),
	means(Order, `\balternat(?:e|ing)\b`, must+` (?:be|come|appear|occur) (?:at |in )?(?:the )?(?:very )?(?:first|last|final|beginning|start|end|before|after)\b`,
		must+` (?:be )?(?:immediately |directly )?(?:follow|preced|come)`, `(?:conversation|messages|history) `+must+` (?:start|begin|end)`,
		`\b(?:first|last|final) (?:message|item|role|turn)\b`+gap+must, `expected (?:the )?(?:first|last) `, `out of order`, `(?:message|role) order`, `unexpected role`+gap+`after`,
		`(?:only|`+not+`) `+gap+`(?:at the (?:beginning|start)|as the (?:first|last))`, `immediately after`),
	means(BadValue, strange+` (?:enum )?(?:value|variant)`, `invalid (?:enum|literal|option\b|choice|discriminator)`, `input tag`, `(?:does|do)`+` ?(?:not|n't) support (?:the )?(?:value|`+token+` (?:with (?:value )?-?\d|=))`),
	means(UnknownKey, strange+` (?:[a-z]+ )?(?:`+key+`|name\b)`, `\b(?:extra|additional|unevaluated|extraneous) (?:inputs?|`+key+`)`, `extra forbidden`, `cannot find field`, `no such `+key, `no field named`,
		`\b`+key+`(?: `+token+`)? (?:is |are )?(?:`+refused+`|unknown)`, not+` support (?:the )?`+key, `should not exist`, `was unexpected`, `not a (?:valid|known|recogni[sz]ed) `+key),
	means(Empty, `\bempty (?:string|array|list|object|content|text|value|base64)`, `non-?empty`, `(?:`+not+`|\bis|\bare|\bwas) (?:be |have )?(?:an? )?(?:empty|blank|null|none|nil)\b`,
		`(?:got|received|found|given|invalid type|but is|actual):? (?:an? )?(?:empty|null|none|nil)\b`, `\b(?:null|none) is not`, `null values?`, `non-whitespace`, `\[\] is too short`,
		`(?:at least|>= ?)\s?(?:1|one) (?:char|item|element)`, `(?:minimum length(?: of)?|length greater than or equal to) 1\b`, `fewer than 1 `),
	means(Missing, `\bmissing\b`, `\b(?:is|are|field|was) (?:an? )?(?:required|mandatory)\b`, `(?:^|: )required\b`, `required `+key, `received undefined`,
		must+` (?:be (?:provided|specified|present|supplied|given|passed|included|defined|set(?:$|[^ ]| [^t]))|(?:provide|specify|include) )`, `without (?:its|a|the) required`,
		key+` `+token+` (?:was )?not (?:found|provided|set)`),
	means(BadFormat, `(?:match|satisfy)\w* (?:the |required |expected )*(?:pattern|regex|regular expression|format)`, `pattern mismatch`, `(?:invalid|illegal|additional|disallowed|special|unsupported) characters?`,
		`(?:contains?|consist of) (?:only )?(?:letters|alphanum|lowercase)`, `only (?:contain|include|consist)`, `(?:`+must+`|that) (?:begin|start|end)s? with`, `a-z`, `alphanumeric`, must+` match `+`(?:[/^]|`+token+`)`,
		`invalid (?:string|format|uuid|id prefix)`),
	means(TooMany, `too many (?:[a-z]+ )?`+counted, `(?:array|list) (?:is )?too (?:long|big|large)`, `array above max`, `\] is too long`, `too big: expected array`, `(?:max\w*|limit on the) (?:[a-z]+ )?(?:number|count) of (?:[a-z]+ )?`+counted,
		`number of (?:[a-z]+ )?`+counted+gap+`exceed`, `(?:at most|more than|up to|max\w*(?: of)?|limit of|exceeds?) \d+ (?:[a-z]+ )?(?:`+counted+`|`+token+`)`, `only (?:one|1|a single) `+counted),
	means(TooLong, `too long`, `above max length`, `(?:at most|(?:more|longer|less|fewer) than|up to|max\w*(?: of| is)?|limit of|exceeds?|under|<=?) ?[\d,.]+ ?(?:char|byte|[kmg]i?b\b)`, `\d (?:char\w*|bytes) or (?:less|fewer)`,
		`\b(?:request|payload|body|entity|image|file|content|string)\b`+gap+`too (?:large|big)`, `too big: expected string`, `max\w* (?:[a-z]+ )?(?:length|size)`,
		`\b(?:length|size)\b`+gap+`(?:exceed|less than|at most|<|between)`, `exceed`+gap+`\b(?:length|size)\b`, `longer than`),
	means(NoMatch, not+` match any`, `match(?:ed)? (?:none|no\b|exactly one schema|a schema in)`, `not valid under any`, `invalid union`, `no (?:matching )?variant`, `untagged enum`, `determine (?:the )?type`),
	means(OutOfRange, `out of (?:the )?(?:[a-z]+ )?(?:range|bounds)`, `outside`+gap+`range`, `(?:above|below) (?:the )?(?:max|min)`, `too (?:small|large|big|high|low)`,
		must+` be (?:an? )?(?:positive|non-negative)`, `(?:greater|less) than equal`),
	means(WrongType, `(?:invalid|wrong|incorrect|unexpected) type(?: for|:|$)`, `type (?:mismatch|error)`, `cannot unmarshal`, `not of type`, `^(?:string|int|float|bool|list|dict|model) (?:type|parsing)$`),
}

// loose are tried when neither an exact wording nor a stated bound, value or type decides.
var loose = []family{
	means(Unreadable, `(?:`+not+`|unable to|fail\w*(?: to)?|error(?: while| when| in)?|timeout while) (?:be )?(?:[a-z]+ )?(?:pars|decod|decrypt|download|fetch|read|load|verif|deseriali|process|retriev|open|identif)`,
		`(?:pars\w+|decod\w+|decrypt\w*|download|syntax) (?:error|fail)`, `\b(?:malformed|corrupt|unterminated|truncated|unreadable|unparse?able)`, `unexpected (?:end|token|eof|char)`, `\beof while`,
		`(?:invalid|valid) (?:[a-z0-9]+ )?(?:json(?:$|[^ ]| [^s])|base64|image|pdf|utf-?8|escape|encrypted|signature)`, `invalid character `, `expecting (?:value|property)`, `json format`, `json invalid`, `trailing (?:char|comma)`),
	means(BadValue, strange+` (?:[a-z]+ ){0,2}(?:type|role|effort|level|mode|format)\b`, `\b(?:type|role|value|level) `+token+` (?:is )?`+refused, `invalid (?:[a-z]+ )?(?:value|type|role)\b`, `not (?:an? )?valid`, `literal error`, `allowed values`),
	means(UnknownKey, refused, `only (?:be )?(?:supported|allowed|available|valid|used|permitted) (?:for|with|on|in|when|by)`, `no endpoints found that`, not+` be (?:set|used|specified|provided)`, strange+` `+token),
	means(Missing, `\brequire[sd]\b`, must+` (?:have|contain) (?:an? )?`+token),
}

var (
	codeSeparators = strings.NewReplacer("_", " ", "-", " ", ".", " ")
	// unsupportedKey is how some say "unsupported" of a key, under a code that says "value".
	unsupportedKey = regexp.MustCompile(`^unsupported value: ` + token + ` is not supported with this model\.?$`)
	badCharacter   = regexp.MustCompile(`invalid character ` + token + ` (?:looking|after|in )`)
)

// kindOf weighs the evidence, the surest first. A code comes last, since many
// providers have one code for every fault.
func kindOf(s sentence, code string, c Complaint) Kind {
	if badCharacter.MatchString(s.text) { // Go's syntax error, not a name's
		return Unreadable
	}
	if unsupportedKey.MatchString(s.text) {
		return UnknownKey
	}
	if kind := firstFamily(exact, s.text); kind != Other {
		return kind
	}
	switch {
	case c.Min != nil || c.Max != nil:
		return OutOfRange
	case c.Allowed != nil:
		return BadValue
	case c.Expected != "":
		return WrongType
	}
	if kind := firstFamily(loose, s.text); kind != Other {
		return kind
	}
	for _, code := range append(s.codes, code) {
		words := codeSeparators.Replace(snakeCase(code))
		for _, families := range [][]family{exact, loose} {
			if kind := firstFamily(families, words); kind != Other {
				return kind
			}
		}
	}
	return Other
}

func firstFamily(families []family, text string) Kind {
	for _, f := range families {
		if f.wording.MatchString(text) {
			return f.kind
		}
	}
	return Other
}
