package store_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/turnmend/turnmend/internal/store/redistest"
	"github.com/turnmend/turnmend/store"
)

// The contract of each kind is tested in internal/store.
func TestEachKindOfStoreOpensWithItsOptions(t *testing.T) {
	for kind, location := range map[string]func(*testing.T) string{
		"memory":    func(*testing.T) string { return "memory:" },
		"directory": (*testing.T).TempDir,
		"redis":     func(t *testing.T) string { return redistest.Patient(redistest.Start(t, redistest.Options{}).URL()) },
	} {
		t.Run(kind, func(t *testing.T) {
			keys := [][]byte{bytes.Repeat([]byte{1}, 32)}
			failures := make(chan string, 16)
			onError := func(op string, _ error) { failures <- op }
			s, err := store.Open(location(t), store.Options{Keys: keys, MaxBytes: 1000, OnError: onError})
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()

			if !slices.EqualFunc(s.Keys(), keys, bytes.Equal) {
				t.Errorf("the keys are %x, want %x", s.Keys(), keys)
			}
			if err := s.Put(t.Context(), "group", "small", []byte("value"), time.Hour); err != nil {
				t.Fatal(err)
			}
			at, value, err := s.Last(t.Context(), "group", []string{"small", "absent"})
			if at != 0 || string(value) != "value" || err != nil {
				t.Errorf("Last = %d, %q, %v", at, value, err)
			}
			err = s.Put(t.Context(), "group", "large", make([]byte, 1001), time.Hour)
			if err == nil || len(failures) != 1 || <-failures != "write" {
				t.Errorf("a value over the cap gave %v, want an error that is reported once, as a write", err)
			}
		})
	}
}

func TestABadLocationGivesAnErrorAndNoStore(t *testing.T) {
	s, err := store.Open("", store.Options{})
	if s != nil || err == nil || !strings.Contains(err.Error(), "no store is named") {
		t.Errorf("got %v, %v", s, err)
	}
}
