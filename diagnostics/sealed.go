package diagnostics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
)

func newSealedItemCounters(r prometheus.Registerer) counters {
	return newCounters(r, definition{
		name: "sealed_items_opened_total", labels: []label{labelOf("key", "1", "2", "3", "4", "5", other)},
		help: "Compaction items of ours that were opened, by the position of their key in the key list.",
	})
}

// SealedItemOpened counts a compaction item under the position of the key
// that opened it. The first key is 1.
func (m *Monitor) SealedItemOpened(key int) { m.sealedItems.at(strconv.Itoa(key)).Inc() }
