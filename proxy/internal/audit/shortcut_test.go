package audit_test

import (
	"slices"
	"testing"

	"github.com/turnmend/turnmend/proxy/internal/audit"
	"github.com/turnmend/turnmend/responses"
)

func TestOnlyTheModelsWordsMayGoFromARequestThatIsOtherwiseShared(t *testing.T) {
	asked, err := responses.Parse(`{"instructions":"Be brief.","input":[{"role":"user","content":"Go"},
		{"type":"reasoning","summary":[]},{"role":"assistant","content":"Looking"},
		{"type":"function_call","call_id":"c","name":"f","arguments":"{\"a\":1}"},{"type":"function_call_output","call_id":"c","output":"found"}]}`)
	if err != nil {
		t.Fatal(err)
	}
	for at, isLoss := range []bool{true, false, false, true, true} {
		sent := asked.WithItems(slices.Delete(slices.Clone(asked.Items()), at, at+1))
		if losses := audit.Check(asked, sent, audit.Terms{}); (len(losses) > 0) != isLoss {
			t.Errorf("without item %d, the losses are %v", at, losses)
		}
	}
	for _, sent := range []*responses.Request{asked.Without("instructions"), asked.With("instructions", `"Other."`)} {
		if len(audit.Check(asked, sent, audit.Terms{})) == 0 {
			t.Errorf("%s lost nothing", sent)
		}
	}
}
