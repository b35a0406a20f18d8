package cut

import (
	"strings"

	"github.com/turnmend/turnmend/responses"
)

// Providers keep adding tools, such as a clock and a video reader. A call and an
// output of types that we do not know are a step like any other, by their names and call id.

func isCall(it *responses.Item) bool { return it.IsCall() || isUnknownCall(it) }

func isOutput(it *responses.Item) bool { return it.IsOutput() || isUnknownOutput(it) }

func isUnknownCall(it *responses.Item) bool { return isUnknownHalf(it, "_call") }

func isUnknownOutput(it *responses.Item) bool { return isUnknownHalf(it, "_call_output") }

func isUnknownHalf(it *responses.Item, suffix string) bool {
	isUnknown := it.Kind.Name == ""
	return isUnknown && it.CallID != "" && strings.HasSuffix(it.Type, suffix)
}
