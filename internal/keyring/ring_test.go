package keyring

import (
	"bytes"
	"encoding/hex"
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/testenv"
)

func testKey(n byte) []byte { return bytes.Repeat([]byte{n}, KeySize) }

func newRing(tb testing.TB, keys ...[]byte) *Ring {
	tb.Helper()
	r, err := New(keys...)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func TestOnlyTheUnchangedMessageOpens(t *testing.T) {
	ring := newRing(t, testKey(1))
	testenv.Property(t, func(t *rapid.T) {
		plain, context := rapid.SliceOf(rapid.Byte()).Draw(t, "plain"), rapid.String().Draw(t, "context")
		sealed := ring.Seal(plain, context)
		if got, err := ring.Open(sealed, context); err != nil || !bytes.Equal(got, plain) {
			t.Fatalf("got %q, %v", got, err)
		}
		if bytes.Equal(sealed[:headerSize], ring.Seal(plain, context)[:headerSize]) {
			t.Fatal("two messages share a salt")
		}
		if _, err := ring.Open(sealed, context+"x"); !errors.Is(err, ErrChanged) {
			t.Fatalf("another context: %v", err)
		}
		i := rapid.IntRange(0, len(sealed)-1).Draw(t, "offset")
		if _, err := ring.Open(sealed[:i], context); !errors.Is(err, ErrChanged) {
			t.Fatalf("cut: %v", err)
		}
		sealed[i]++
		want := ErrChanged
		if i == 0 {
			want = ErrNewerVersion
		} else if i <= idSize {
			want = ErrUnknownKey
		}
		if _, err := ring.Open(sealed, context); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	})
}

func TestTheFirstKeySealsAndAllOpen(t *testing.T) {
	old, both := newRing(t, testKey(1)), newRing(t, testKey(2), testKey(1))
	before, after := old.Seal(nil, ""), both.Seal(nil, "")
	if _, err := both.Open(before, ""); err != nil {
		t.Error(err)
	}
	if _, err := old.Open(after, ""); !errors.Is(err, ErrUnknownKey) {
		t.Errorf("got %v, want ErrUnknownKey", err)
	}
	if both.Current(before) || !both.Current(after) || both.Current(nil) {
		t.Error("Current does not follow the first key")
	}
}

func TestNewRefusesBadKeys(t *testing.T) {
	for _, keys := range [][][]byte{nil, {testKey(1), testKey(2)[:16]}} {
		if _, err := New(keys...); err == nil {
			t.Errorf("accepted %x", keys)
		}
	}
}

// The fixture is a message as the release at commit 9cd4949 seals it. Never
// regenerate it: a new version gets a new fixture.
func TestSealedMessageVersion1OpensForEver(t *testing.T) {
	const fixture = "01520f1a450fa27900400b087a13f0a517d4906c1e0ea1e49256ab6e09638c98e462dc4deea12874440807cc5b876c18bdd69e18a53587680fca7c8f7fe3"
	sealed, _ := hex.DecodeString(fixture)
	if got, err := newRing(t, testKey(1)).Open(sealed, "context"); err != nil || string(got) != "version 1" {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzOpen(f *testing.F) {
	ring := newRing(f, testKey(1))
	f.Add(ring.Seal([]byte("plain"), ""))
	f.Fuzz(func(t *testing.T, sealed []byte) {
		if got, err := ring.Open(sealed, ""); err == nil && string(got) != "plain" {
			t.Errorf("a forgery opened as %q", got)
		}
	})
}
