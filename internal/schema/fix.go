// Package schema loosens a function tool's JSON Schema for the keyword that a
// provider rejects it for. Every call that was valid stays valid.
//
// Schemas are read as draft 2020-12, with the tuples and bounds of older drafts.
// A call is an object, so the root may lose every other type.
package schema

// Limits on the work done for one schema.
const (
	maxSize    = 512 << 10 // bytes; a larger schema is left alone
	maxNesting = 128       // levels of JSON; a deeper schema is left alone
	maxInlined = 128 << 10 // bytes that one pass copies in place of references; further ones are cut
	maxRounds  = 8         // times that the fixes are applied before they must change nothing more
)

// A Fix is one way to loosen a schema. It holds no text of the client's but a
// keyword's name. Fixes are stored, so the meaning of their values must not
// change. One that this release does not know does nothing.
type Fix struct {
	Op      string `json:"op,omitempty"`
	Keyword string `json:"keyword,omitempty"`
	Only    string `json:"only,omitempty"`  // a pattern's feature, a format, or another condition
	Limit   int    `json:"limit,omitempty"` // the size up to which nothing is done
}

// The values of Fix.Op.
const (
	opDrop          = "drop"           // remove Keyword
	opDropMalformed = "drop_malformed" // remove keywords whose value is null or of the wrong type
	opAddItems      = "add_items"
	opAddProperties = "add_properties"
	opAddType       = "add_type"
	opRootType      = "root_type"    // make an object of a root that is not declared as one
	opRootUnion     = "root_union"   // merge the unions at the root
	opAnyOf         = "any_of"       // oneOf becomes anyOf
	opEnum          = "enum"         // const becomes enum
	opSplitTypes    = "split_types"  // a list of types becomes anyOf
	opMoveType      = "move_type"    // a type beside anyOf moves into the branches
	opTuple         = "tuple"        // a tuple's items become one schema
	opBoolean       = "boolean"      // true and false become {}
	opRequired      = "required"     // required loses repeats, or names that are not properties
	opInline        = "inline"       // a reference becomes a copy of its target
	opCutCycles     = "cut_cycles"   // a reference that closes a cycle becomes an open schema
	opLimitDepth    = "limit_depth"  // nothing is said about values below Limit levels
	opLimitSize     = "limit_size"   // levels go until the schema is within Limit bytes
	opNonStrict     = "strict_false" // strict goes where its rule about Keyword is broken
)

// The values of Fix.Only, apart from formats and the features of patterns.
const (
	atRoot        = "root"
	ifEmpty       = "empty"
	ifNotStrings  = "not_strings"
	ifNotFalse    = "not_false"
	ifNotObject   = "not_object" // on a node below the root whose type is not object
	ifBoolean     = "boolean"
	ifCustom      = "custom" // a format that no specification lists
	ifRepeated    = "repeated"
	ifSiblings    = "siblings"
	ifDangling    = "dangling"
	ifOutsideDefs = "outside_defs"
)

// AddItems returns the fix for an array with no `items`.
func AddItems() Fix {
	return Fix{Op: opAddItems}
}

func drop(keyword, only string) Fix {
	return Fix{Op: opDrop, Keyword: keyword, Only: only}
}
