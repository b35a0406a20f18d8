package schema

func (c complaint) exceededLimit() []Fix {
	limit := c.Limit
	if c.TooDeep {
		return c.lessDepth(limit)
	}
	if !c.TooLarge {
		return nil
	}
	if c.Mentions("description") && limit > 0 {
		return []Fix{{Op: opDrop, Keyword: "description", Limit: limit}}
	}
	largest, longestEnum := 0, 0
	for _, schema := range c.schemas {
		largest = max(largest, len(schema.Raw()))
		visit(schema, func(node value) { longestEnum = max(longestEnum, count(node.Get("enum"))) })
	}
	if limit == 0 || limit >= longestEnum {
		limit = max(longestEnum/2, 16)
	}
	enums := Fix{Op: opDrop, Keyword: "enum", Limit: limit}
	if c.Mentions("enum") {
		return []Fix{enums}
	}
	return append([]Fix{enums, {Op: opLimitSize, Limit: largest / 2}}, hugeBounds...)
}

// lessDepth returns the fixes for a schema that is too deep. Providers count
// levels in different ways, so a stated limit that changes nothing is halved.
func (c complaint) lessDepth(limit int) []Fix {
	if limit == 0 {
		limit = 5
	}
	for ; limit > 1; limit /= 2 {
		fixes := effective([]Fix{{Op: opLimitDepth, Limit: limit}}, c.schemas)
		if fixes != nil {
			return fixes
		}
	}
	return []Fix{{Op: opCutCycles}}
}
