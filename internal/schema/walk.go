package schema

// A place says where a node is in its schema.
type place struct {
	root    bool
	level   int    // how many values of a call enclose the one described
	keyword string // the keyword that holds the node
}

// A pass applies one edit to every node of a schema, parents first.
type pass struct {
	edit  func(node value, at place) value
	exact bool // the edit accepts no more than before
}

func (p pass) run(root value) value {
	return p.walk(root, place{root: true})
}

func (p pass) walk(node value, at place) value {
	node = p.edit(node, at)
	if !node.IsObject() {
		return node
	}
	var changed []string
	raw := mapChildren(node, func(keyword value) string {
		edited := p.walkKeyword(keyword, at)
		if edited != keyword.Raw() {
			changed = append(changed, keyword.Key())
		}
		return edited
	})
	if changed == nil {
		return node
	}
	node = parse(raw)
	if p.exact {
		return node
	}
	for _, keyword := range distinct(changed) {
		node = relax(node, keyword)
	}
	return node
}

func (p pass) walkKeyword(keyword value, parent place) string {
	name := keyword.Key()
	if kindOf(name) < oneSchema {
		return keyword.Raw()
	}
	at := place{level: parent.level, keyword: name}
	if descends(name) || isDefinitions(name) {
		at.level++
	}
	if !holdsMany(keyword) {
		return p.walk(keyword, at).Raw()
	}
	return mapChildren(keyword, func(child value) string { return p.walk(child, at).Raw() })
}

// relax edits a node whose subschemas under one keyword now accept more, where
// that could make the node accept less.
func relax(node value, keyword string) value {
	switch keyword {
	case "not", "if":
		return remove(node, keyword)
	case "oneOf":
		return oneOfToAnyOf(node)
	case "contains":
		return remove(node, "maxContains")
	}
	return node
}

// subschemas returns the schemas directly under a keyword.
func subschemas(keyword value) []value {
	if kindOf(keyword.Key()) < oneSchema {
		return nil
	}
	if !holdsMany(keyword) {
		return []value{keyword}
	}
	var children []value
	for child := range keyword.All() {
		children = append(children, child)
	}
	return children
}

// visit calls a function for every node of a schema.
func visit(root value, see func(node value)) {
	pass{edit: func(node value, _ place) value {
		see(node)
		return node
	}}.run(root)
}

func anyNode(root value, test func(node value) bool) bool {
	found := false
	visit(root, func(node value) { found = found || test(node) })
	return found
}

func holdsMany(keyword value) bool {
	return kindOf(keyword.Key()) != oneSchema || keyword.IsArray()
}

// descends reports whether a keyword describes the members or elements of a value.
func descends(keyword string) bool {
	switch keyword {
	case "properties", "patternProperties", "additionalProperties", "items", "prefixItems", "additionalItems", "contains":
		return true
	}
	return false
}

func isDefinitions(keyword string) bool {
	return keyword == "$defs" || keyword == "definitions"
}
