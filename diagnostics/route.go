package diagnostics

import "strings"

// A Route says what a POST that is no turn was for. It is "" for any other request.
type Route string

// The routes. The proxy passes all of them through.
const (
	ChatRoute        Route = "Chat Completions"
	CompletionsRoute Route = "Completions"
	MessagesRoute    Route = "Anthropic Messages"
	MisspeltRoute    Route = "a misspelt /responses"
	OtherRoute       Route = "another route"
)

// RouteOf returns the route of a POST that is no turn.
func RouteOf(path string) Route {
	path = strings.ToLower(strings.TrimRight(path, "/"))
	last := path[strings.LastIndex(path, "/")+1:]
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return ChatRoute
	case last == "completions":
		return CompletionsRoute
	case last == "messages" && !strings.Contains(path, "/threads/"):
		return MessagesRoute
	case strings.Contains(last, "respon"):
		return MisspeltRoute
	}
	return OtherRoute
}

// IsOtherAPI reports whether the route takes conversations, in a form that is not mended.
func (r Route) IsOtherAPI() bool {
	return r == ChatRoute || r == CompletionsRoute || r == MessagesRoute
}
