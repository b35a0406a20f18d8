package schema

import (
	"slices"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/diagnostics/rejection/schemafault"
	"github.com/turnmend/turnmend/responses"
)

// maxKeyword is the most bytes in the name of a keyword that a Fix may hold.
const maxKeyword = 40

// Diagnose returns the fixes that a rejection calls for and that change at least
// one of the schemas, or its need to be non-strict. It returns nil if the
// rejection is not about a tool's schema.
func Diagnose(r rejection.Rejection, schemas []responses.Value) []Fix {
	schemas = slices.DeleteFunc(slices.Clone(schemas), func(schema value) bool {
		return !schema.IsObject() || !withinLimits(schema)
	})
	keywords := schemafault.Keywords{
		Has:        func(name string) bool { return kindOf(name) != unknown },
		HoldsNames: func(keyword string) bool { return kindOf(keyword) == schemaMap },
	}
	var fixes []Fix
	for _, fault := range schemafault.Read(r, keywords) {
		c := complaint{fault, schemas, locate(fault.Paths, schemas)}
		fixes = append(fixes, c.fixes()...)
	}
	return distinct(fixes)
}

// A complaint is a fault, with the schemas that it may be in and where in them it points.
type complaint struct {
	schemafault.Fault
	schemas   []value
	locations []location
}

// fixes goes from the most exact statement of the fault to a guess.
func (c complaint) fixes() []Fix {
	// A fault that is stated exactly, and is not in these schemas, must not cost
	// them its whole keyword.
	if features := c.namedFeatures(); features != nil {
		return effective(features, c.schemas)
	}
	described := c.describedFault()
	isExact := slices.ContainsFunc(described, func(f Fix) bool { return f.Op == opRootUnion || f.Op == opNonStrict })
	if fixes := effective(described, c.schemas); fixes != nil || isExact {
		return fixes
	}
	if exceeded := c.exceededLimit(); exceeded != nil {
		return effective(exceeded, c.schemas)
	}
	named := c.namedKeywords()
	onlyNamed := named != nil && c.locations == nil
	if fixes := effective(named, c.schemas); fixes != nil || onlyNamed || !c.BlamesSchema {
		return fixes
	}
	return c.guess()
}

// effective returns the fixes that do something to one of the schemas.
func effective(fixes []Fix, schemas []value) []Fix {
	var kept []Fix
	for _, fix := range distinct(fixes) {
		changes := func(schema value) bool {
			loosened, nonStrict := Loosen(schema, []Fix{fix})
			return nonStrict || loosened != schema.Raw()
		}
		if slices.ContainsFunc(schemas, changes) {
			kept = append(kept, fix)
		}
	}
	return kept
}

func (c complaint) namedFeatures() []Fix {
	var fixes []Fix
	for _, feature := range c.Features {
		fixes = append(fixes, drop("pattern", string(feature)))
	}
	return fixes
}

// describedFault returns the fixes of the first problem for which they have an
// effect, or failing that, those of all the problems.
func (c complaint) describedFault() []Fix {
	var matched []Fix
	for _, problem := range c.Problems {
		fixes := cures[problem]
		if problem == schemafault.NoProperties && c.AtRoot {
			fixes = []Fix{{Op: opAddProperties, Only: atRoot}}
		}
		if effective(fixes, c.schemas) != nil {
			return fixes
		}
		matched = append(matched, fixes...)
	}
	return matched
}

// guess returns the fixes for what is known to be trouble, first where the rejection points.
func (c complaint) guess() []Fix {
	for _, nodes := range [][]value{c.suspectNodes(), c.schemas} {
		for _, group := range suspects(c.InGrammar) {
			fixes := effective(effective(group, c.schemas), nodes)
			if fixes != nil {
				return fixes
			}
		}
	}
	return nil
}
