package compaction_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/turnmend/turnmend/compaction"
	"github.com/turnmend/turnmend/responses"
	"github.com/turnmend/turnmend/store"
)

// cannedSummarizer stands in for one that posts the request to the provider.
type cannedSummarizer struct{}

func (cannedSummarizer) Summarize(context.Context, *responses.Request, bool) (string, error) {
	notes := strings.Repeat("The user asked for more, and was told more. ", 8) // a few words would be refused
	return `{"status":"completed","output":[{"type":"message","role":"assistant","content":"` + notes + `"}]}`, nil
}

// A long history goes whole while it is summarised, and shorter from then on.
func Example() {
	ctx := context.Background()
	memory, err := store.Open("memory:", store.Options{}) // or any other compaction.Store
	if err != nil {
		panic(err)
	}
	defer memory.Close()
	engine := compaction.New(memory)
	defer engine.Close(ctx)

	var history []*responses.Item
	for range 36 {
		history = append(history, responses.NewMessage("user", "Tell me more."))
		history = append(history, responses.NewMessage("assistant", strings.Repeat("There is more to tell. ", 80)))
	}
	request, err := responses.Parse(`{"model":"m"}`)
	if err != nil {
		panic(err)
	}
	request = request.WithItems(append(history, responses.NewMessage("user", "And then?")))
	options := compaction.Options{Scope: "tenant", Window: 20_000, Summarizer: cannedSummarizer{}}

	turn := engine.Begin(ctx, request, options)
	fmt.Println(len(turn.Request().Items()), "items go now")
	if done := turn.Advance(); done != nil {
		<-done // a proxy does not wait
	}

	turn = engine.Begin(ctx, request, options)
	result := turn.Result()
	fmt.Println("by", result.Method, "it is under half as long next time:", result.After < result.Before/2)
	// Output:
	// 73 items go now
	// by summary it is under half as long next time: true
}
