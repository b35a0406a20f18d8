package proxy_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/tidwall/gjson"
)

func TestReadmeExampleIsWhatHappens(t *testing.T) {
	t.Parallel()
	readme := string(must(os.ReadFile("../README.md")))
	examples := regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(readme, -1)
	provider := play(accept())
	got := start(t, provider, profile("openai")).turn(examples[0][1]).ok()
	equal(t, "what is sent", gjson.Get(provider.last().body, "@ugly").Raw, gjson.Get(examples[1][1], "@ugly").Raw)
	contains(t, "README", readme, "X-Turnmend-Repairs: "+got.Header.Get("X-Turnmend-Repairs")+"`")
}
