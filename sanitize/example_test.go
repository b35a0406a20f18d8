package sanitize_test

import (
	"fmt"

	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/sanitize"
)

func Example() {
	request, err := responses.Parse(`{"input":[{"type":"function_call","id":"fc_1","call_id":"c","name":"ls","arguments":"{}"},{"role":"user","content":"Stop."}]}`)
	if err != nil {
		panic(err)
	}
	mended, repairs := sanitize.Mend(request, sanitize.Options{})
	for _, repair := range repairs {
		fmt.Println(repair.Rule, "at", repair.Item)
	}
	for _, it := range mended.Items() {
		fmt.Println(it.Type)
	}
	// Output:
	// missing_output at 0
	// detach_id at 0
	// function_call
	// function_call_output
	// message
}
