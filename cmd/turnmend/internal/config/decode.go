package config

import (
	"encoding"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Aliases can make a small file stand for a huge one, so decoding has a budget.
const (
	decodingBudget = 4 * maxFileSize
	nodeCost       = 64
)

var variable = regexp.MustCompile(`\$\{\w+[^}]*\}`)

// A decoder fills settings from YAML nodes. The library's own cannot suggest a
// key, and forgets where each value stood.
type decoder struct {
	*source
	spent int
}

// decode stores a node in v. The key is the one that the node stands under.
func (d *decoder) decode(key string, node *yaml.Node, v reflect.Value) error {
	line := node.Line
	node, err := d.follow(node)
	if err != nil {
		return err
	}
	kind := v.Kind()
	_, isText := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr())
	switch empty := node.ShortTag() == "!!null"; {
	case empty && !isText && (kind == reflect.Slice || kind == reflect.Map || kind == reflect.Struct):
		return nil // all its lines are commented out
	case empty:
		return d.at(line, key, errors.New("the value is missing: give one, or remove the line"))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.lines[v.Interface()] = line
		return d.decode(key, node, v.Elem())
	case isText || kind == reflect.Bool:
		return d.at(line, key, d.scalar(node, v))
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		return d.list(key, node, v)
	case kind == reflect.Slice:
		return d.at(line, key, errors.New(`expected a list: start each entry with "- ", or write [a, b]`))
	case kind == reflect.Map:
		return d.table(key, node, v)
	}
	return d.section(key, node, v)
}

// follow returns what an alias stands for, and charges for the visit.
func (d *decoder) follow(node *yaml.Node) (*yaml.Node, error) {
	line := node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.spent += nodeCost + len(node.Value)
	if d.spent > decodingBudget {
		return nil, d.at(line, "", errors.New("the file holds too many values: look for an alias that refers to itself, or is repeated"))
	}
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		return nil, d.at(line, "", errors.New("YAML tags are not supported: a value that starts with ! needs quotes"))
	}
	return node, nil
}

func (d *decoder) scalar(node *yaml.Node, v reflect.Value) error {
	if node.Kind != yaml.ScalarNode {
		return errors.New("expected a single value, not a list or a section: quote a value that holds [, { or a colon")
	}
	if variable.MatchString(node.Value) {
		return errors.New("${...} is not expanded in this file: write the value, or use the setting's TURNMEND_ variable")
	}
	if v.Kind() == reflect.Bool {
		word := strings.ToLower(node.Value)
		isTrue := slices.Contains([]string{"true", "yes", "on"}, word)
		v.SetBool(isTrue)
		if !isTrue && !slices.Contains([]string{"false", "no", "off"}, word) {
			return fmt.Errorf("%.64q is neither true nor false", node.Value)
		}
		return nil
	}
	setting := v.Addr().Interface()
	err := setting.(encoding.TextUnmarshaler).UnmarshalText([]byte(node.Value))
	if path, ok := setting.(interface{ relativeTo(string) }); ok {
		path.relativeTo(filepath.Dir(d.path))
	}
	return err
}

func (d *decoder) list(key string, node *yaml.Node, v reflect.Value) error {
	v.Set(reflect.MakeSlice(v.Type(), len(node.Content), len(node.Content)))
	for at, element := range node.Content {
		if err := d.decode(key, element, v.Index(at)); err != nil {
			return err
		}
		d.lines[v.Index(at).Addr().Interface()] = element.Line
	}
	return nil
}

func (d *decoder) table(key string, node *yaml.Node, v reflect.Value) error {
	entries, err := d.entries(key, node)
	if err != nil {
		return err
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, e := range entries {
		name := reflect.New(v.Type().Key()).Elem()
		value := reflect.New(v.Type().Elem()).Elem()
		if err := d.decode(key, e.key, name); err != nil {
			return err
		}
		if strings.Contains(strings.TrimSuffix(name.String(), "*"), "*") {
			return d.at(e.key.Line, key, fmt.Errorf("%q: a * can only end a name", name))
		}
		if err := d.decode(key+"."+name.String(), e.value, value); err != nil {
			return err
		}
		v.SetMapIndex(name, value)
	}
	return nil
}

func (d *decoder) section(key string, node *yaml.Node, v reflect.Value) error {
	entries, err := d.entries(key, node)
	if err != nil {
		return err
	}
	settings := map[string]reflect.Value{}
	for name, setting := range fields(v) {
		settings[name] = setting
	}
	for _, e := range entries {
		name := e.key.Value
		if setting, known := settings[name]; known {
			err = d.decode(name, e.value, setting)
		} else if holdsAnchors := key == "" && strings.HasPrefix(name, "x-"); !holdsAnchors {
			err = d.at(e.key.Line, "", unknownKey(name, v))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unknownKey says where a key belongs, or else which is the nearest.
func unknownKey(name string, section reflect.Value) error {
	for _, home := range []struct {
		where   string
		section reflect.Value
	}{
		{"at the top level", reflect.ValueOf(file{})},
		{`in an entry of "upstreams"`, reflect.ValueOf(upstream{})},
		{`in an entry of "wordings"`, reflect.ValueOf(wording{})},
		{`under "compaction"`, reflect.ValueOf(shares{})},
		{`under "profile_overrides"`, reflect.ValueOf(overrides{})},
	} {
		if slices.Contains(keys(home.section), name) {
			return fmt.Errorf("the key %q belongs %s: check its indentation", name, home.where)
		}
	}
	return unknown("key", name, keys(section))
}

func keys(section reflect.Value) (names []string) {
	for name := range fields(section) {
		names = append(names, name)
	}
	return names
}

type entry struct{ key, value *yaml.Node }

// entries returns a mapping's own entries, and then those that << adds to them.
func (d *decoder) entries(key string, node *yaml.Node) ([]entry, error) {
	if node.Kind != yaml.MappingNode {
		return nil, d.at(node.Line, key, errors.New(`expected "key: value" lines, with a space after each colon`))
	}
	var entries []entry
	var merged []*yaml.Node
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, err := d.follow(pair[0])
		switch {
		case err != nil:
			return nil, err
		case seen[name.Value] > 0:
			return nil, d.at(name.Line, "", fmt.Errorf("the key %.64q is already on line %d: remove one", name.Value, seen[name.Value]))
		case name.ShortTag() != "!!merge":
			entries = append(entries, entry{name, pair[1]})
		case pair[1].Kind == yaml.SequenceNode:
			merged = pair[1].Content
		default:
			merged = pair[1:]
		}
		seen[name.Value] = name.Line
	}
	for _, other := range merged {
		other, err := d.follow(other)
		if err != nil {
			return nil, err
		}
		more, err := d.entries("<<", other)
		if err != nil {
			return nil, err
		}
		for _, e := range more {
			if _, err := d.follow(e.key); err != nil { // each copy is charged for
				return nil, err
			}
			if seen[e.key.Value] == 0 {
				seen[e.key.Value] = e.key.Line
				entries = append(entries, e)
			}
		}
	}
	return entries, nil
}
