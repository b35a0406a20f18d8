package responses_test

import (
	"fmt"

	"github.com/turnmend/turnmend/responses"
)

func Example() {
	request, err := responses.Parse(`{"model":"m","input":[{"role":"assistant","id":"msg_1","content":"Hi"}]}`)
	if err != nil {
		panic(err)
	}
	detached := request.Items()[0].Without("id")
	fmt.Println(request.WithItems([]*responses.Item{detached}))
	// Output: {"model":"m","input":[{"role":"assistant","content":"Hi"}]}
}
