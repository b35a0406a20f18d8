package diagnostics_test

import (
	"fmt"

	"github.com/turnmend/turnmend/diagnostics"
	"github.com/turnmend/turnmend/diagnostics/rejection"
)

func Example() {
	body := []byte(`{"error":{"message":"Unknown parameter: 'input[4].status'.","type":"invalid_request_error"}}`)

	r := rejection.Read(400, body)
	fmt.Println(r.Reason, r.Item, r.Field)
	fmt.Println("fault:", r.Reason.Entry().Fault)

	monitor := diagnostics.NewMonitor("v1.0.0", nil)
	monitor.Upstream("azure").Rejected(diagnostics.NewDiagnostic(r, diagnostics.Context{
		RequestID: "r1", Kind: diagnostics.KindTurn, ItemType: "reasoning", ItemIndex: r.Item, Action: diagnostics.Resent,
	}))
	for _, d := range monitor.Recent(diagnostics.Filter{RequestID: "r1"}) {
		fmt.Println(d.Upstream, d.Status, d.ItemType, d.Action)
	}
	// Output:
	// unknown_item_field 4 status
	// fault: client
	// azure 400 reasoning resent
}
