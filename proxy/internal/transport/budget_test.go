package transport

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
)

func TestSizeClassWastesAtMostAQuarter(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		size := rapid.IntRange(4<<10, maxPooled).Draw(t, "size")
		class, rounded := sizeClass(size)
		if again, same := sizeClass(rounded); again != class || same != rounded {
			t.Fatalf("a buffer of class %d would be put back in class %d", class, again)
		}
		if rounded < size || rounded > size+size/4 || class >= len(new(Budget).pools) {
			t.Fatalf("rounded to %d, in class %d", rounded, class)
		}
	})
}

func TestBudgetCountsWhatIsLent(t *testing.T) {
	const limit = 256 << 10
	testenv.Property(t, func(t *rapid.T) {
		var budget Budget
		budget.SetLimit(limit)
		var lent [][]byte
		for _, size := range rapid.SliceOf(rapid.IntRange(-limit/2, limit/2)).Draw(t, "sizes; below zero gives one back") {
			if size < 0 && len(lent) > 0 {
				budget.put(append(lent[0], "used"...))
				lent = lent[1:]
			} else if buf := budget.get(max(size, 0)); buf != nil {
				if lent = append(lent, buf); len(buf) > 0 || cap(buf) < size {
					t.Fatalf("asked for %d, got length %d and room for %d", size, len(buf), cap(buf))
				}
			}
			var total int64
			for _, buf := range lent {
				total += int64(cap(buf))
			}
			if budget.Used() != total || total > limit {
				t.Fatalf("%d bytes are lent, and %d counted", total, budget.Used())
			}
		}
	})
}

func TestLargeBodiesLeaveRoomForSmallOnes(t *testing.T) {
	var budget Budget
	budget.SetLimit(64 << 20)
	large := 0
	for budget.take(4 << 20) {
		large++
	}
	if large != 14 || !budget.take(1<<20) {
		t.Errorf("%d large bodies were admitted, and %d bytes are used", large, budget.Used())
	}
}
