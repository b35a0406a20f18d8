package compaction

import (
	"reflect"
	"testing"

	"github.com/turnmend/turnmend/compaction/internal/cut"
	"github.com/turnmend/turnmend/internal/simulator/workload"
	"github.com/turnmend/turnmend/responses"
)

func TestACachedRequestHasTheSameKeysAndSizes(t *testing.T) {
	cache := responses.NewCache(1 << 20)
	facts := func(request *responses.Request, err error, scope string) []any {
		if err != nil {
			t.Fatal(err)
		}
		h := newHistory(scope, request)
		all := []any{h.keys}
		for _, s := range cut.NewView(h.items) {
			all = append(all, s.Tokens, s.Content)
		}
		return all
	}
	for turn, scope := range []string{"a", "a", "a", "b", "a"} { // one credential may have several end users
		body := string(workload.Body(1, 200_000+turn*5000, workload.Options{}))
		cached, cachedErr := cache.Parse("tenant", body)
		cold, coldErr := responses.Parse(body)
		if !reflect.DeepEqual(facts(cached, cachedErr, scope), facts(cold, coldErr, scope)) {
			t.Errorf("turn %d differs", turn)
		}
	}
}
