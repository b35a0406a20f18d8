package lessons

import (
	"slices"
	"time"
)

// WithoutHistory returns the lessons as they were before they were stored.
func (l Set) WithoutHistory() Set {
	l = slices.Clone(l)
	for at := range l {
		l[at].Used = time.Time{}
		l[at].Learnt = time.Time{}
		l[at].ref = ref{}
	}
	return l
}
