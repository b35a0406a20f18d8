package transport

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnmend/turnmend/internal/apierror"
	"github.com/turnmend/turnmend/internal/testenv"
)

// readBody has a server read one request's body, and returns it unreleased.
func readBody(request io.Reader, budget *Budget, limit int) (body *Body, fault *apierror.Error) {
	converse(request, func(call *Call) { body, fault = call.ReadBody(budget, limit) })
	return body, fault
}

func declared(text string) string {
	return fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", post, len(text), text)
}

func TestBodyIsReadWholeOrRefusedAndItsMemoryComesBack(t *testing.T) {
	// Buffers change at powers of two, so that is where a byte would be lost.
	nearPower := rapid.Custom(func(t *rapid.T) int {
		return 1<<rapid.IntRange(1, 19).Draw(t, "power") + rapid.IntRange(-1, 1).Draw(t, "off by")
	})
	testenv.Property(t, func(t *rapid.T) {
		size, limit, room := nearPower.Draw(t, "size"), nearPower.Draw(t, "limit"), 8*nearPower.Draw(t, "an eighth of the budget")
		text := strings.Repeat("0123456", size/7+1)[:size]
		request := declared(text)
		if rapid.Bool().Draw(t, "chunked") {
			request = fmt.Sprintf("%s%s%x\r\n%s\r\n0\r\n\r\n", post, chunks, size, text)
		}
		var budget Budget
		budget.SetLimit(int64(room))
		switch body, fault := readBody(strings.NewReader(request), &budget, limit); {
		case fault == nil:
			if body.String() != text || size > limit {
				t.Fatalf("read %d bytes", len(body.String()))
			}
			body.Release()
		case fault == apierror.TooManyBodies && room < 3*limit+1<<20, fault.Code == "request_too_large" && size > limit:
		default:
			t.Fatal(fault)
		}
		if budget.Used() != 0 {
			t.Fatalf("%d bytes were not given back", budget.Used())
		}
	})
}

// readerFunc calls a function when the client's bytes have run out.
type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestDeclaredLengthAloneHoldsLittle(t *testing.T) {
	for _, length := range []int{2 << 20, 64 << 20} {
		var budget Budget
		budget.SetLimit(1 << 30)
		var held int64
		head := strings.NewReader(fmt.Sprintf("%sContent-Length: %d\r\n\r\n{", post, length))
		_, _ = readBody(io.MultiReader(head, readerFunc(func() { held = max(held, budget.Used()) })), &budget, length)
		if held == 0 || held > 128<<10 {
			t.Errorf("one byte of %d held %d", length, held)
		}
	}
}

func TestTransportHoldsABodyUntilItClosesIt(t *testing.T) {
	var budget Budget
	budget.SetLimit(1 << 20)
	body, fault := readBody(strings.NewReader(declared("first tenant")), &budget, 100)
	if fault != nil || body.Charge(1000) != nil {
		t.Fatal("the body was refused")
	}
	sending := (&payload{pieces: []string{"", body.String()[:5], "-", body.String()[6:]}, holding: body}).open()
	body.Release()
	next, _ := readBody(strings.NewReader(declared("other tenant")), &budget, 100)
	defer next.Release()

	start := make([]byte, 8)
	if _, err := io.ReadFull(sending, start); err != nil || string(start) != "first-te" {
		t.Errorf("read %q (%v)", start, err)
	}
	_, _ = sending.Close(), sending.Close()
	if n, _ := sending.Read(start); n > 0 || budget.Used() != int64(cap(next.buf)) {
		t.Errorf("after Close, read %d bytes with %d lent", n, budget.Used())
	}
}
