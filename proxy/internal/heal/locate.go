package heal

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

// A target is a place in the sent request at which a rejection points.
type target struct {
	area  sanitize.Area
	owner responses.Value // the tool or the item
	item  *responses.Item // if the area is sanitize.InItem
	path  []string        // from the request, the tool or the item, without indexes
	value responses.Value // absent if the complaint is that it is missing
	// byValue: the rejection quotes the value, so the key itself may be fine.
	byValue bool
}

func (t target) dotted() string { return strings.Join(t.path, ".") }

// isKind reports whether the target is a tool or an item as a whole, or its type.
func (t target) isKind() bool { return len(t.path) == 0 || t.dotted() == "type" }

func (t target) key() string {
	if len(t.path) == 0 {
		return ""
	}
	return t.path[len(t.path)-1]
}

// ownerType returns the type of the tool or item, if that is a plain name that can be stored.
func (t target) ownerType() string {
	name := t.owner.Get("type").Str()
	if t.item != nil {
		name = t.item.Type
	}
	if !fieldName.MatchString(name) {
		return ""
	}
	return strings.Clone(name)
}

func (t target) child(key string, value responses.Value) target {
	t.path = append(slices.Clip(t.path), key)
	t.value = value
	return t
}

func (t target) edit(op sanitize.Op) sanitize.Edit {
	return sanitize.Edit{Op: op, Area: t.area, Type: t.ownerType(), Path: strings.Clone(t.dotted())}
}

var fieldName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

// maxTargets bounds the candidates of one rejection, each of which costs a pass over the request.
const maxTargets = 24

// locate returns where a rejection points, the surest first: its paths, the
// names and values that it quotes, its line and column, and last its plain words.
func locate(r rejection.Rejection, sent *responses.Request) []target {
	paths := slices.Clone(r.Paths)
	if blamed := r.Blamed(sent); blamed != nil && r.Item >= 0 {
		paths = append(paths, strings.FieldsFunc("input."+strconv.Itoa(r.Item)+"."+r.Field, isDot))
	}
	if r.Param != "" {
		paths = append(paths, strings.Split(r.Param, "."))
	}
	var targets []target
	names := slices.Clone(r.Names)
	for _, path := range paths {
		resolved := resolve(path, sent)
		targets = append(targets, resolved...)
		arrived := func(t target) bool {
			missingThere := r.Kind == rejection.Missing && t.area != sanitize.InParam
			atEnd := len(path) > 1 && t.key() == path[len(path)-1]
			return atEnd && (t.value.Exists() || missingThere)
		}
		// An item may have `tools` too, but a longer path has shown which are meant.
		isSettled := len(targets) > 0 && slices.Equal(path, []string{"tools"})
		if len(path) > 0 && !isSettled && !slices.ContainsFunc(resolved, arrived) {
			names = append(names, path[len(path)-1]) // the path may be into a relay's translation
		}
	}
	fields := inventory(sent)
	for _, name := range names {
		if strings.Contains(name, ".") && sanitize.ParamAt(sent, name).Exists() {
			targets = append(targets, resolve(strings.Split(name, "."), sent)...)
			continue
		}
		targets = append(targets, named(name, fields, r.Kind == rejection.Missing)...)
	}
	targets = append(targets, atPosition(sent, r.Line, r.Column, fields)...)
	targets = append(targets, byPlainWords(r, sent, fields)...)
	return distinct(targets, r.Names)
}

// byPlainWords returns the parameters that a message mentions, and the other
// fields that it mentions by an alias, or by both their key and their value.
func byPlainWords(r rejection.Rejection, sent *responses.Request, fields []target) []target {
	words := slices.DeleteFunc(r.Words(), func(word string) bool { return slices.Contains(r.Allowed, word) })
	var targets []target
	for _, word := range words {
		if v := sanitize.ParamAt(sent, word); v.Exists() && word != "input" && word != "tools" {
			targets = append(targets, target{area: sanitize.InParam, path: strings.Split(word, "."), value: v})
		}
	}
	for _, t := range fields {
		isOption := t.area == sanitize.InTool && t.key() != "type" && t.key() != "name" || t.key() == "detail"
		if !isOption || !t.value.IsString() || !slices.Contains(words, t.key()) {
			continue
		}
		if slices.Contains(words, strings.ToLower(t.value.Str())) || r.Quotes("_"+t.key()) {
			targets = append(targets, t)
		}
	}
	return targets
}

func isDot(r rune) bool { return r == '.' }

// distinct keeps one target for each place and value, and notes which values are quoted.
func distinct(targets []target, quoted []string) []target {
	var kept []target
	seen := map[[4]string]bool{}
	for _, t := range targets {
		key := [4]string{string(t.area), t.ownerType(), t.dotted(), sanitize.Token(t.value)}
		if t.area != sanitize.InParam && strings.HasPrefix(key[3], "#") {
			key[3] = "" // texts differ from item to item, and call for the same edit
		}
		if !seen[key] && len(kept) < maxTargets {
			t.byValue = t.value.IsString() && len(t.value.Raw()) < 80 && slices.Contains(quoted, t.value.Str())
			seen[key] = true
			kept = append(kept, t)
		}
	}
	return kept
}

// resolve follows a path through the request.
func resolve(path []string, sent *responses.Request) []target {
	if len(path) == 0 {
		return nil
	}
	switch first := rejection.Canonical(path[0]); first {
	case "input":
		return resolveItem(path[1:], sent.Items())
	case "tools":
		return resolveTool(sent.Get("tools"), path[1:])
	default:
		steps := append(strings.Split(first, "."), path[1:]...)
		if !fieldName.MatchString(steps[0]) {
			return nil
		}
		return descend(target{area: sanitize.InParam, path: steps[:1], value: sent.Get(steps[0])}, steps[1:])
	}
}

func resolveItem(steps []string, items []*responses.Item) []target {
	for at, step := range steps {
		index, err := strconv.Atoi(step)
		if err != nil || index < 0 || index >= len(items) {
			continue // a validator names the types that it tried before the index
		}
		it, rest := items[index], steps[at+1:]
		if len(rest) > 1 && rest[0] == "tools" {
			return resolveTool(it.Get("tools"), rest[1:])
		}
		return descend(target{area: sanitize.InItem, owner: it.Value, item: it, value: it.Value}, rest)
	}
	return nil
}

func resolveTool(list responses.Value, steps []string) []target {
	if len(steps) == 0 {
		return nil
	}
	var targets []target
	for _, tool := range elements(list, steps[0]) {
		rest := steps[1:]
		if len(rest) > 1 && rest[0] == "tools" {
			targets = append(targets, resolveTool(tool.Get("tools"), rest[1:])...)
		} else {
			targets = append(targets, descend(target{area: sanitize.InTool, owner: tool, value: tool}, rest)...)
		}
	}
	return targets
}

// elements returns the element of an array that a step names, or all for "*".
func elements(array responses.Value, step string) []responses.Value {
	var found []responses.Value
	at := 0
	for element := range array.All() {
		if step == "*" || step == strconv.Itoa(at) {
			found = append(found, element)
		}
		at++
	}
	return found
}

// descend skips the steps that are not in the request, which are a validator's
// names for types. If that is the last step, it is a key that is missing.
func descend(t target, steps []string) []target {
	if len(steps) == 0 {
		return []target{t}
	}
	step, rest := steps[0], steps[1:]
	if t.value.IsArray() {
		var targets []target
		for _, element := range elements(t.value, step) {
			t.value = element
			targets = append(targets, descend(t, rest)...)
		}
		return targets
	}
	member := t.value.Get(step)
	isKey := fieldName.MatchString(step) && (member.Exists() || len(rest) == 0 && t.value.IsObject() && step == strings.ToLower(step))
	if !isKey {
		return descend(t, rest)
	}
	return descend(t.child(step, member), rest)
}

// named returns the fields with a name or with it as their value. If the
// complaint is that it is missing, it returns where it could be.
func named(name string, fields []target, missing bool) []target {
	key := rejection.Canonical(name)
	last := key[strings.LastIndexByte(key, '.')+1:]
	mayBeAbsent := missing && fieldName.MatchString(last)
	var byKey, byValue []target
	for _, t := range fields {
		if mayBeAbsent && t.value.IsObject() && t.value.Get(last).IsEmpty() {
			byKey = append(byKey, t.child(last, t.value.Get(last)))
		}
		if t.key() == last && (t.area != sanitize.InParam || strings.HasSuffix("."+t.dotted(), "."+key)) {
			byKey = append(byKey, t)
		}
		if t.value.IsString() && len(t.value.Raw()) == len(name)+2 && t.value.Str() == name {
			byValue = append(byValue, t)
		}
	}
	if missing {
		// Reasoning may lack most fields, and is lost if it cannot be given one. So it is suspected last.
		slices.SortStableFunc(byKey, func(a, b target) int { return a.rank() - b.rank() })
	}
	return append(byKey, byValue...)
}

func (t target) rank() int {
	if t.item != nil && t.item.Type == responses.Reasoning {
		return 1
	}
	return 0
}

// atPosition returns the field at which a parser stopped. It stops just after a value.
func atPosition(sent *responses.Request, line, column int, fields []target) []target {
	if line != 1 || column == 0 {
		return nil
	}
	body := sent.String()
	before := strings.TrimRight(body[:min(column, len(body))], ",} ")
	for _, t := range fields {
		if raw := t.value.Raw(); len(t.path) > 0 && strings.HasSuffix(before, raw) {
			if strings.HasSuffix(strings.TrimRight(before[:len(before)-len(raw)], ": "), `"`+t.key()+`"`) {
				return []target{t}
			}
		}
	}
	return nil
}
