package redact

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/turnmend/turnmend/internal/vocabulary"
)

var (
	pointerDecoder = strings.NewReplacer("~1", "/", "~0", "~")
	pointerEncoder = strings.NewReplacer("/", "~1", "~", "~0")
	listIndex      = regexp.MustCompile(`^\d{1,3}$`)
)

// reference replaces each name in a $ref as that name is replaced where it is defined.
func (r *redactor) reference(ref string) string {
	document, pointer, found := strings.Cut(ref, "#")
	if !found {
		return r.text(ref)
	}
	steps := strings.Split(pointer, "/")
	nameFollows := false
	for at, step := range steps {
		if !nameFollows && at > 0 && (vocabulary.IsField(step) || listIndex.MatchString(step)) {
			nameFollows = contents[step] == inNames
			continue
		}
		steps[at] = r.referenceStep(step)
		nameFollows = false
	}
	return r.text(document) + "#" + strings.Join(steps, "/")
}

func (r *redactor) referenceStep(step string) string {
	unescaped, err := url.PathUnescape(step)
	if err != nil {
		return r.text(step)
	}
	name := pointerEncoder.Replace(r.text(pointerDecoder.Replace(unescaped)))
	if unescaped != step {
		return url.PathEscape(name)
	}
	return name
}

// patternSyntax matches the letters and digits that a regular expression needs to stay valid.
var patternSyntax = regexp.MustCompile(strings.Join([]string{
	`\\[pP]\{(?:[A-Z][a-z]?|(?:Script=)?(?:Latin|Greek|Cyrillic|Han|Arabic))\}`,
	`\\[ux]0{0,2}[0-7][0-9a-fA-F]-\\[ux][0-9a-fA-F]{2,4}`,
	`\\[[:ascii:]]`,
	`\{\d{1,4}(?:,\d{0,4})?\}`,
	`\(\?[a-zP]{1,3}[:)<]`,
	`a-[fz]|A-[FZ]|\b\d-\d\b|[01]-9`,
}, "|"))

// pattern replaces the words in a regular expression, and keeps its syntax.
func (r *redactor) pattern(pattern string) string {
	var out strings.Builder
	from := 0
	for _, syntax := range patternSyntax.FindAllStringIndex(pattern, -1) {
		out.WriteString(r.text(pattern[from:syntax[0]]))
		out.WriteString(pattern[syntax[0]:syntax[1]])
		from = syntax[1]
	}
	return out.String() + r.text(pattern[from:])
}
