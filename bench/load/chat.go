//go:build linux

package main

import (
	"fmt"
	"net/http"
)

const (
	chatHead  = `{"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m",`
	chatUsage = `"usage":{"prompt_tokens":%d,"completion_tokens":5}`
)

// answerChat says in Chat Completions what the upstream otherwise says in Responses.
func answerChat(w http.ResponseWriter, want reply, inputTokens int64) {
	usage := fmt.Sprintf(chatUsage, inputTokens)
	if want == whole {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, chatHead+`"choices":[{"index":0,"message":{"role":"assistant","content":"The tests pass now."},"finish_reason":"stop"}],`+usage+"}")
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(data string) {
		fmt.Fprintf(w, "data: %s\n\n", data)
		w.(http.Flusher).Flush()
	}
	for range streamedDeltas {
		send(chatHead + `"choices":[{"index":0,"delta":{"content":" word"},"finish_reason":null}]}`)
	}
	send(chatHead + `"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`)
	send(chatHead + `"choices":[],` + usage + "}")
	send("[DONE]")
}
