package cut

import (
	"encoding/base64"
	"image/png"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/turnmend/turnmend/responses"
)

var dullLines = strings.Repeat("a line of no interest\n", 50)

func itemWithOutput(itemType, field, output string) *responses.Item {
	return responses.NewItem(`{"type":"` + itemType + `","id":"x_1","call_id":"c","status":"completed","` + field + `":` + output + `}`)
}

func TestAStubKeepsHowItsToolFared(t *testing.T) {
	long := responses.Quote(dullLines)
	for _, c := range []struct{ output, want string }{
		{dullLines, ""},
		{"Wall time: 1s\nProcess exited with code 73\nOutput:\n" + dullLines + "error: no symbol\nerror: later", "; exit code 73; first error: error: no symbol"},
		{"Command: go test " + strings.Repeat("./a ", 200) + "\nProcess exited with code 5\nOutput:\n" + dullLines, "; exit code 5"},
		{"Exit code: 0\nOutput:\nExit code: 4\n" + dullLines, "; exit code 0"},
		{"Process running with session ID 4\nOutput:\n" + dullLines + "exit status 1", "; Process running with session ID 4"},
		{`{"wall_time_seconds":1,"session_id":4,"output":` + long + `}`, "; Process running with session ID 4"},
		{`{"session_id":4,"output":` + long + `}`, ""},
		{dullLines + "Command exited with code 2", "; exit code 2"},
		{"Error: no such order\n" + dullLines, "; began: Error: no such order"},
		{dullLines + "KeyError: 'a'", "; first error: KeyError: 'a'"},
		{dullLines + "--- FAIL: TestA (0.00s)", "; first error: --- FAIL: TestA (0.00s)"},
		{dullLines + "a.c:1:2: error: expected ';'", "; first error: a.c:1:2: error: expected ';'"},
		{dullLines + "12:00:01 ERROR no route", "; first error: 12:00:01 ERROR no route"},
		{dullLines + "if err != nil {\n0 errors\n  error: string\nerror: err,\nraise ValueError('x')\nERROR = 4\nexcept KeyError: pass", ""},
		{`{"output":` + responses.Quote(dullLines+"panic: nil map") + `,"metadata":{"exit_code":2}}`, "; exit code 2; first error: panic: nil map"},
		{`{"status":"failed","error":{"code":"disputed"},"rows":` + long + `}`, `; status: failed; error: {"code":"disputed"}`},
		{`{"status":200,"error":null,"rows":` + long + `}`, "; status: 200"},
	} {
		hidden := hideOutput(itemWithOutput("function_call_output", "output", responses.Quote(c.output)))
		got := hidden.Get("output").Str()
		if got != stubOpening+c.want+"]" {
			t.Errorf("got %q, want the report %q", got, c.want)
		}
	}
}

func TestEveryShapeOfOutputIsHidden(t *testing.T) {
	long := responses.Quote(dullLines)
	stub := `"` + stubOpening + `]"`
	const picture = `{"type":"input_image","image_url":"data:image/png;base64,AAAA"}`
	for _, c := range []struct{ itemType, field, output, want string }{
		{"mcp_call", "output", long, stub},
		{"apply_patch_call_output", "output", long, stub},
		{"local_shell_call_output", "output", long, stub},
		{"custom_tool_call_output", "output", `[{"type":"input_text","text":` + long + `},` + picture + `]`, `[{"type":"input_text","text":` + stub + `}]`},
		{"function_call_output", "output", `[{"type":"input_text","text":"id 7"},` + picture + `]`, `[{"type":"input_text","text":"id 7"},{"type":"input_text","text":` + stub + `}]`},
		{"shell_call_output", "output", `[{"stdout":"","stderr":` + long + `,"outcome":{"type":"timeout"}}]`, `[{"stdout":` + stub + `,"stderr":"","outcome":{"type":"timeout"}}]`},
		{"file_search_call", "results", `[{"file_id":"f","text":` + long + `}]`, `[{"text":` + stub + `}]`},
		{"code_interpreter_call", "outputs", `[{"type":"image","url":"u"}]`, `[{"type":"logs","logs":` + stub + `}]`},
		{"image_generation_call", "result", `"AAAA"`, `"` + hiddenPicture + `"`},
		{"computer_call_output", "output", `{"type":"computer_screenshot","file_id":"f"}`, `{"type":"computer_screenshot","image_url":"` + hiddenScreenshot + `"}`},
	} {
		it := itemWithOutput(c.itemType, c.field, c.output)
		hidden := hideOutput(it)
		if hidden.Raw() != itemWithOutput(c.itemType, c.field, c.want).Raw() {
			t.Errorf("got %s", hidden.Raw())
		}
		if isHidden(it) || !isHidden(hidden) || hideOutput(hidden) != hidden {
			t.Errorf("%s: only its hidden form should count as hidden", c.itemType)
		}
	}
}

func TestWhatIsNotWorthHidingStays(t *testing.T) {
	long := responses.Quote(dullLines)
	for _, it := range []*responses.Item{
		responses.NewMessage("user", dullLines),
		itemWithOutput("function_call", "arguments", long),
		itemWithOutput("tool_search_output", "tools", `[{"description":`+long+`}]`),
		itemWithOutput("image_generation_call", "result", "null"),
		itemWithOutput("function_call_output", "output", responses.Quote(dullLines[:499])),
		itemWithOutput("function_call_output", "output", `[{"type":"input_text","text":"short"}]`),
		itemWithOutput("function_call_output", "output", `"[turnmend: 9000 bytes removed; files:`+strings.Repeat(" a_long_name.go", 40)+`]"`),
	} {
		if hideOutput(it) != it {
			t.Errorf("changed %s", it.Raw())
		}
	}
}

func TestTheHiddenPictureIsASmallPNG(t *testing.T) {
	_, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(hiddenPicture)))
	if err != nil || len(hiddenScreenshot) > 400 {
		t.Errorf("%d bytes, %v", len(hiddenScreenshot), err)
	}
}

func FuzzOutputReport(f *testing.F) {
	f.Add("Exit code: 1\nOutput:\nerror: é\r\n")
	f.Add(`{"status":"a\nb","error":{"a":[1]},"metadata":{"exit_code":3}}`)
	f.Fuzz(func(t *testing.T, text string) {
		stub := stubOpening + readReport(text).String() + "]"
		if len(stub) > minHiddenBytes || !utf8.ValidString(stub) || strings.ContainsAny(stub, "\r\n") {
			t.Fatalf("%q is not one short line", stub)
		}
		if !isHidden(itemWithOutput("function_call_output", "output", responses.Quote(stub))) {
			t.Fatalf("%q is not known as a stub", stub)
		}
	})
}
