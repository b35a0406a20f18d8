package lessons_test

import (
	"testing"

	"github.com/turnmend/turnmend/diagnostics/rejection"
	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/responses"
)

type (
	item   = simulator.Item
	fields = simulator.Object
)

var (
	noOutput = rejectionOf("", "No tool output found for function call call_1.")
	limited  = rejection.Read(429, []byte("Rate limit reached."))
)

func parse(t *testing.T, top fields, items ...item) *responses.Request {
	request, err := responses.Parse(string(simulator.Body(top, items...)))
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func rejectionOf(param, message string) rejection.Rejection {
	return rejection.Read(400, fields{"error": fields{"type": "invalid_request_error", "param": param, "message": message}}.JSON())
}

func unsupported(param string) rejection.Rejection {
	return rejectionOf(param, "Unsupported parameter: '"+param+"' is not supported with this model.")
}
