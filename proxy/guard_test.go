package proxy_test

import (
	"strings"
	"testing"
)

func TestWebPagesAreKeptOut(t *testing.T) {
	const socket = "|Connection: Upgrade|Upgrade: websocket|Sec-WebSocket-Version: 13|Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA=="
	r := start(t, accept(), func(r *rig) { r.config.AllowedHosts = []string{"*.ours.test"} })
	for headers, code := range map[string]string{
		"Host: LOCALHOST:1":                             "",
		"Host: [::1]:1":                                 "",
		"Host: 192.0.2.1":                               "",
		"Host: host.docker.internal:1":                  "",
		"Host: llm.ours.test":                           "",
		"Host: localhost|Origin: http://localhost:3000": "",
		"Host: localhost|Origin: https://app.ours.test": "",
		"Host: localhost|Origin: vscode-webview://id":   "",

		"Host: localhost.theirs.test":                                                  "foreign_host",
		"Host: theirs.test" + socket:                                                   "foreign_host",
		"Host: localhost|Origin: https://theirs.test":                                  "foreign_origin",
		"Host: localhost|Origin: http://192.0.2.1":                                     "foreign_origin",
		"Host: localhost|Origin: null":                                                 "foreign_origin",
		"Host: localhost|Sec-Fetch-Site: cross-site":                                   "foreign_origin",
		"Host: localhost|Origin: https://theirs.test|User-Agent: Mozilla/5.0" + socket: "foreign_origin",
	} {
		got := r.dial("GET /v1/responses HTTP/1.1\r\n" + strings.ReplaceAll(headers, "|", "\r\n") + "\r\n\r\n").reply()
		equal(t, headers, got.json("error.code"), code)
	}
}
