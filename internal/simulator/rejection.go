package simulator

import (
	"cmp"
	"fmt"
	"net/http"
)

// A Rejection is a provider's error.
type Rejection struct {
	Status  int // 0 is 400
	Message string
	Type    string // "" is invalid_request_error
	Param   string
	Code    string
	Body    []byte // when set, sent in place of the dialect's envelope
}

func (r *Rejection) Error() string { return r.Message }

func (r *Rejection) status() int { return cmp.Or(r.Status, http.StatusBadRequest) }

func (r *Rejection) withStatus(status int) *Rejection {
	r.Status = status
	return r
}

// object returns the error in OpenAI's shape.
func (r *Rejection) object() Object {
	return Object{
		"message": r.Message, "type": cmp.Or(r.Type, "invalid_request_error"),
		"param": orNull(r.Param), "code": orNull(r.Code),
	}
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

func invalid(param, code, format string, args ...any) *Rejection {
	return &Rejection{Status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...), Param: param, Code: code}
}

func missing(param string) *Rejection {
	return invalid(param, "missing_required_parameter", "Missing required parameter: '%s'.", param)
}

func unknown(param string) *Rejection {
	return invalid(param, "unknown_parameter", "Unknown parameter: '%s'.", param)
}

func wrongType(param, expected string) *Rejection {
	return invalid(param, "invalid_type", "Invalid type for '%s': expected %s.", param, expected)
}

// tooLong rejects a value whose kind is "string" or "array".
func tooLong(param, kind string, most, got int) *Rejection {
	a := map[string]string{"string": "a string", "array": "an array"}[kind]
	return invalid(param, kind+"_above_max_length",
		"Invalid '%s': %s too long. Expected %s with maximum length %d, but got %s with length %d instead.", param, kind, a, most, a, got)
}

// detail is how the Codex backend rejects a request before it reaches a model.
func detail(message string) *Rejection {
	return &Rejection{Status: http.StatusBadRequest, Message: message, Body: Object{"detail": message}.JSON()}
}

func openAIEnvelope(r *Rejection) Object { return Object{"error": r.object()} }

func copilotEnvelope(r *Rejection) Object {
	return Object{"error": Object{"message": r.Message, "code": "invalid_request_body"}}
}

func xaiEnvelope(r *Rejection) Object { return Object{"code": "invalid-argument", "error": r.Message} }

func openRouterEnvelope(r *Rejection) Object {
	return Object{"error": Object{
		"message": "Provider returned error", "code": r.status(),
		"metadata": Object{"raw": string(openAIEnvelope(r).JSON()), "provider_name": "OpenAI"},
	}}
}

func numberedEnvelope(r *Rejection) Object {
	return Object{"error": Object{"code": r.status(), "message": r.Message, "type": r.object()["type"]}}
}
