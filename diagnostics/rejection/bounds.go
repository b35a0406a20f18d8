package rejection

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

const number = `(-?(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?(?:e[+-]?\d+)?)`

var (
	quantity = regexp.MustCompile(number + `(?: ?([kmg])(?:i?b|(?:ilo|ega|iga)bytes?)\b)?`)
	spanned  = regexp.MustCompile(`\b(?:between|from|range(?: of| is)?:?|within) ` + number + ` ?(?:and|to|-|\.\.=?) ?` + number)
	interval = regexp.MustCompile(`\b(?:in|range(?: of)?|is|within|be|interval|between):? ?([\[(])` + number + `, ?` + number + `([\])])`)
	fraction = regexp.MustCompile(`\d\.\d|\b(?:decimal|float)`)

	// These match the end of the clause before a number.
	atLeast = regexp.MustCompile(`\bat least $|\bmin(?:imum)?\b[a-z ` + token + `]{0,40}[ :=(]*$`)
	atMost  = regexp.MustCompile(`\b(?:at most|up to|limited to|capped at) $|\b(?:max(?:imum)?|limit|exceed(?:s|ed|ing)?)\b[a-z ` + token + `]{0,48}[ :=(]*$|\ballowed[ :(]+$`)
	compare = regexp.MustCompile(`(?:([>≥]|\b(?:(?:greater|more|larger|longer|higher|bigger) than|above|over))|[<≤]|\b(?:(?:less|fewer|smaller|shorter|lower) than|below|under))(=| or equal to)? ?$`)
	got     = regexp.MustCompile(`\b(?:got|but|received|found|actual|requested|provided|given|was|has|have|contains?|sent|by|line|column|index|position|status|code|exceeded:)\b[a-z ]{0,24}[ :=(]*$`)
	demand  = regexp.MustCompile(`\b(?:must|should|expect\w*|needs?|requires?|ensure|has to|have to|only|keep|use)\b`)
	negated = regexp.MustCompile(`(?:\bnot?|n't|cannot|never) (?:[a-z]+ ){0,2}$`)
	stated  = regexp.MustCompile(`\d\)?(?: [a-z]+)? $`)

	// These match what follows a number.
	thenMax      = regexp.MustCompile(`^\)?[ -](?:[a-z]+ )?(?:max(?:imum)?\b|limit\b|or (?:less|fewer|lower|below|smaller))`)
	thenMin      = regexp.MustCompile(`^ (?:[a-z]+ )?(?:min(?:imum)?\b|or (?:more|greater|higher|above|larger))`)
	thenCompared = regexp.MustCompile(`^\)?(?: [a-z]+)? (?:[<>] ?\d|exceed|is (?:greater|less|above|below|over))`)

	clauseEnd = regexp.MustCompile(`^.*(?:[.,;] |\d)`)
	lineAt    = regexp.MustCompile(`\bline:? (\d{1,9})(?:,? col(?:umn)?:? (\d{1,9}))?`)
)

// bounds gives the first lower and the first upper bound that are stated.
func (s sentence) bounds() (low, high *float64) {
	whole := !fraction.MatchString(s.text)
	if m := interval.FindStringSubmatch(s.text); m != nil {
		// An open end is most often that of a probability, as in (0, 1].
		return inclusive(parseNumber(m[2]), m[1] == "(", false, 1), inclusive(parseNumber(m[3]), m[4] == ")", false, -1)
	}
	if m := spanned.FindStringSubmatch(s.text); m != nil {
		return new(parseNumber(m[1])), new(parseNumber(m[2]))
	}
	for _, at := range quantity.FindAllStringSubmatchIndex(s.text, 32) {
		before := s.text[max(0, at[0]-96):at[0]]
		if before != "" && isWordByte(before[len(before)-1]) {
			continue
		}
		value := parseNumber(s.text[at[2]:at[3]])
		if at[4] >= 0 {
			value = min(math.Ldexp(value, 10*(1+strings.IndexByte("kmg", s.text[at[4]]))), math.MaxFloat64)
		}
		direction, open := boundary(before, s.text[at[1]:])
		if direction > 0 && low == nil {
			low = inclusive(value, open, whole, direction)
		}
		if direction < 0 && high == nil {
			high = inclusive(value, open, whole, direction)
		}
	}
	if low == nil && strings.Contains(s.text, "non-negative") {
		low = new(0.0)
	}
	return low, high
}

// boundary reads the words around a number. Direction is 1 if good values lie
// above it, -1 if below, and 0 if it is no bound. An open bound is itself bad.
func boundary(before, after string) (direction float64, open bool) {
	if m := compare.FindStringSubmatch(before); m != nil {
		direction = -1
		if m[1] != "" {
			direction = 1
		}
		open = m[2] == "" && !strings.ContainsAny(m[0], "≥≤")
		if describesFault(strings.TrimSuffix(before, m[0]), m[0]) {
			return -direction, !open
		}
		return direction, open
	}
	clause := before[len(clauseEnd.FindString(before)):]
	switch {
	case thenCompared.MatchString(after):
		return 0, false
	case thenMax.MatchString(after):
		return -1, false
	case thenMin.MatchString(after):
		return 1, false
	case got.MatchString(clause) && !strings.Contains(got.FindString(clause), " m") && !strings.Contains(got.FindString(clause), " at "):
		return 0, false
	case atLeast.MatchString(clause):
		return 1, false
	case atMost.MatchString(clause):
		return -1, false
	}
	return 0, false
}

// describesFault tells "is longer than 64" and "must not be longer than 64",
// which say what is bad, from "must be longer than 64".
func describesFault(before, comparator string) bool {
	if stated.MatchString(before) {
		return true // 80 > 64
	}
	clause := before[strings.LastIndexAny(before, ".;")+1:]
	if negated.MatchString(clause) {
		return !strings.HasSuffix(clause, " is not ")
	}
	return !demand.MatchString(clause) && isLetter(comparator[0])
}

// inclusive moves an open bound to the nearest good value.
func inclusive(value float64, open, whole bool, direction float64) *float64 {
	switch {
	case !open:
		return &value
	case whole:
		return new(value + direction)
	}
	return new(value + direction*1e-6)
}

func parseNumber(s string) float64 {
	value, _ := strconv.ParseFloat(strings.ReplaceAll(s, ",", ""), 64) // too large a number gives an infinity
	return max(-math.MaxFloat64, min(value, math.MaxFloat64))
}

func (s sentence) position() (line, column int) {
	if m := lineAt.FindStringSubmatch(s.text); m != nil {
		line, _ = strconv.Atoi(m[1])
		column, _ = strconv.Atoi(m[2])
	}
	return line, column
}
