package rejection

import (
	"regexp"
	"slices"
	"strings"
)

const (
	must  = `(?:must|should|has to|have to|needs? to|can only|may only)`
	value = `(?:` + token + `|-?\d+(?:\.\d+)?|[a-z][a-z0-9-]*)`
	// literal is a value that cannot be a word of the sentence.
	literal   = `(?:` + token + `|(?:true|false|null)\b)`
	separator = `(?:,? (?:or|and) |, ?| ?[|/] ?)`
)

var (
	// valueLists find allowed values, the surest first. The first group is the list.
	valueLists = []*regexp.Regexp{
		regexp.MustCompile(`\b(?:one of(?: the following)?(?: [a-z]+:)?|(?:supported|allowed|valid|accepted|permitted|possible|available|expected) (?:[a-z]+ )?` +
			`(?:value|type|option|tag|level|choice|effort|role|format|variant|mode|tool)s?(?: for [^ :]+(?: model)?)?(?: are| is| include|:)|` +
			`enum class|enum value set|(?:supported|allowed):):? ?[\[({]?(` + value + `(?:` + separator + value + `)*)`),
		regexp.MustCompile(`\b(?:one of|in|be) \[(` + value + `(?:[, ]+` + value + `)*)\]`),
		regexp.MustCompile(`\bonly the default(?: value)?(?: of)? \(?(` + value + `)`),
		regexp.MustCompile(`\b(?:expected|expecting|(?:` + must + `|to) (?:be|equal)|only (?:supports?|accepts?|allows?)|(?:supports?|accepts?|allows?) only)` +
			`(?: set to| equal to| either| exactly)?:? \[?(` + literal + `(?:` + separator + literal + `)*)`),
		regexp.MustCompile(`\bonly (` + literal + `(?:` + separator + literal + `)*|\d+(?:\.\d+)?) (?:[a-z]+ )?(?:is|are) (?:currently )?(?:supported|allowed|accepted)`),
		regexp.MustCompile(`\b(?:` + must + ` be(?: set to| equal to| exactly)?|only be set to) (-?\d+(?:\.\d+)?)(?:$|[.,;](?:$| )| (?:when|for|with|if)\b)`),
		regexp.MustCompile(`\b` + must + ` be(?: either)? ([a-z]+(?:, [a-z]+)+,? or [a-z]+)`),
		regexp.MustCompile(`(` + token + `) was expected`),
	}
	listed    = regexp.MustCompile(value)
	listEnd   = regexp.MustCompile(`,? (?:but|got|received|found|not|instead|please)\b.*`)
	connector = []string{"or", "and"}
	// notValues start a description, where a list was expected.
	notValues = []string{"a", "an", "the", "these", "them", "its", "your"}

	wantedType = regexp.MustCompile(`\b(?:expected(?: type)?(?: is)?:?|expecting|` + must + ` be|to be|(?:is|was) not|type ` + must + ` be|but is not|` +
		`into go .{1,40} of type|deserialize (?:value|instance) of(?: type)?|converted to)(?: one of| of type| type)?(?: an?)?(?: valid)?(?: json)? (\[\]|map\[|` + token + `|[a-z]+\d*)`)
	jsonTypes = []struct {
		name     string
		spelling *regexp.Regexp
	}{
		{"array", regexp.MustCompile(`^(?:array|list|sequence|vec|tuple|\[\]|begin_array|start_array|java\.util\.\w*list.*)$`)},
		{"object", regexp.MustCompile(`^(?:object|dict|dictionary|map|mapping|struct|map\[.*|begin_object|start_object|java\.util\.\w*map.*)$`)},
		{"string", regexp.MustCompile(`^(?:string|str|(?:java\.lang|system)\.string)$`)},
		{"boolean", regexp.MustCompile(`^(?:bool|boolean|(?:java\.lang|system)\.boolean)$`)},
		{"number", regexp.MustCompile(`^(?:(?:java\.lang|system)\.)?(?:number|integer|decimal|double|long|u?int\d*|float\d*|[uif](?:8|16|32|64)|usize)$`)},
	}
)

func (s sentence) allowed() []string {
	for _, list := range valueLists {
		at := list.FindStringSubmatchIndex(s.text)
		if at == nil {
			continue
		}
		text := s.text[at[2]:at[3]]
		text = text[:len(text)-len(listEnd.FindString(text))]
		var values []string
		for _, in := range listed.FindAllStringIndex(text, 256) {
			word := text[in[0]:in[1]]
			if word == "true" || word == "false" {
				values = append(values, word) // Python writes True
			} else if !slices.Contains(connector, word) {
				values = append(values, s.spell(s.written[at[2]+in[0]:at[2]+in[1]]))
			}
		}
		if len(values) > 0 && !slices.Contains(notValues, listed.FindString(text)) && !allTypes(values) {
			return values
		}
	}
	return nil
}

func allTypes(values []string) bool {
	return !slices.ContainsFunc(values, func(v string) bool { return jsonType(v) == "" })
}

func (s sentence) expectedType() string {
	for _, m := range wantedType.FindAllStringSubmatch(s.text, 8) {
		if name := jsonType(s.spell(m[1])); name != "" {
			return name
		}
		if strings.HasPrefix(m[0], "into go ") {
			return "object" // a struct, by its own name
		}
	}
	return ""
}

func jsonType(word string) string {
	word = strings.ToLower(word)
	for _, t := range jsonTypes {
		if t.spelling.MatchString(word) {
			return t.name
		}
	}
	return ""
}
