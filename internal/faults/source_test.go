package faults

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/internal/testenv"
)

// computedCodes gives the values of each expression that stands where a code belongs.
var computedCodes = map[string][]string{
	"code":                             nil, // a constructor's parameter
	"f.Code":                           nil, // a Fault's, copied
	"said.code":                        nil, // a provider's
	"cmp.Or(r.Code, string(r.Reason))": nil, // a provider's
	`"compaction_" + string(outcome)`:  nil, // one for each compaction.Outcome
	"reply.OverflowCode":               {"context_length_exceeded"},
	"reason":                           {"previous_response_unsupported", "unsupported_item_type"},
	"string(reason)":                   {"previous_response_not_found", "item_not_found"},
}

var (
	typesWithCodes = []string{"Fault", "relay.Fault", "responses.Error", "Rejection", "diagnostics.Rejection"}
	// constructors take a code as their first argument, and give it this status.
	constructors = map[string]int{"BadRequest": 400, "relay.BadRequest": 400, "badGateway": 502}
	codeInJSON   = regexp.MustCompile(`"code":"(\w+)"`)
)

// A use is a code in the source.
type use struct {
	code   string
	status int // 0 if the source does not show it
}

func TestCatalogueHasTheCodesOfTheSourceAndNoOthers(t *testing.T) {
	uses := usesInSource(t)
	for _, u := range uses {
		entry, ok := Lookup(u.code)
		if !ok {
			t.Errorf("the source uses %s: add it to catalogue.go", u.code)
		} else if u.status != 0 && u.status != entry.Status {
			t.Errorf("%s has status %d in the source, and %d in the catalogue", u.code, u.status, entry.Status)
		}
	}
	for _, entry := range Catalogue() {
		if !slices.ContainsFunc(uses, func(u use) bool { return u.code == entry.Code }) {
			t.Errorf("the source does not use %s", entry.Code)
		}
	}
}

func TestPhrasesAreThoseOfTheSource(t *testing.T) {
	var literals strings.Builder
	for _, file := range sourceFiles(t) {
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && file.Name.Name != "faults" {
				literals.WriteString(literal.Value)
			}
		}
	}
	for _, phrase := range phrases {
		if entry, _ := Recognize(phrase.words); entry.Code != phrase.code {
			t.Errorf("%q gives %q, not %s", phrase.words, entry.Code, phrase.code)
		}
		// The source puts the kind of what is missing into its sentence.
		words := strings.TrimSuffix(strings.TrimSuffix(phrase.words, "response"), "item")
		if !strings.Contains(literals.String(), words) {
			t.Errorf("no message of %s says %q any more", phrase.code, phrase.words)
		}
	}
}

func usesInSource(t *testing.T) []use {
	var uses []use
	for _, file := range sourceFiles(t) {
		for node := range ast.Preorder(file) {
			uses = append(uses, usesIn(t, file, node)...)
		}
	}
	return uses
}

func sourceFiles(t *testing.T) []*ast.File {
	root := testenv.Root(t)
	notTheProxy := []string{"simulator", "demo", "testdata", "node_modules"}
	var files []*ast.File
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains(notTheProxy, entry.Name()) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		files = append(files, file)
		return err
	}
	for _, dir := range []string{"compaction", "diagnostics", "internal", "proxy"} {
		if err := filepath.WalkDir(filepath.Join(root, dir), visit); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func usesIn(t *testing.T, file *ast.File, node ast.Node) []use {
	switch node := node.(type) {
	case *ast.CallExpr:
		if status, ok := constructors[types.ExprString(node.Fun)]; ok {
			return usesOf(t, node.Args[0], status)
		}
	case *ast.CompositeLit:
		if code := field(node, "Code"); code != nil && slices.Contains(typesWithCodes, types.ExprString(node.Type)) {
			return usesOf(t, code, statusNamed(field(node, "Status")))
		}
	case *ast.BasicLit:
		if match := codeInJSON.FindStringSubmatch(node.Value); match != nil {
			return []use{{code: match[1]}}
		}
	case *ast.ValueSpec:
		if file.Name.Name == "compaction" && node.Type != nil && types.ExprString(node.Type) == "Outcome" && len(node.Values) == 1 {
			return usesOfOutcome(compaction.Outcome(strings.Trim(types.ExprString(node.Values[0]), `"`)))
		}
	}
	return nil
}

func usesOf(t *testing.T, code ast.Expr, status int) []use {
	text := types.ExprString(code)
	if literal, err := strconv.Unquote(text); err == nil {
		return []use{{literal, status}}
	}
	values, known := computedCodes[text]
	if !known {
		t.Errorf("the source computes a code as %s: list its values in computedCodes", text)
	}
	var uses []use
	for _, value := range values {
		uses = append(uses, use{value, status})
	}
	return uses
}

func usesOfOutcome(outcome compaction.Outcome) []use {
	if outcome == compaction.Committed {
		return nil
	}
	status := http.StatusBadGateway
	if outcome.Passing() {
		status = http.StatusServiceUnavailable
	}
	return []use{{"compaction_" + string(outcome), status}}
}

func field(literal *ast.CompositeLit, name string) ast.Expr {
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && types.ExprString(pair.Key) == name {
			return pair.Value
		}
	}
	return nil
}

// statusNamed returns the value of a constant such as http.StatusNotFound, or 0.
func statusNamed(constant ast.Expr) int {
	for status := 400; status < 600 && constant != nil; status++ {
		if types.ExprString(constant) == "http.Status"+strings.ReplaceAll(http.StatusText(status), " ", "") {
			return status
		}
	}
	return 0
}
