//go:build linux

package main

import (
	"fmt"
	"strings"

	"github.com/turnmend/turnmend/internal/simulator"
	"github.com/turnmend/turnmend/internal/simulator/workload"
	"github.com/turnmend/turnmend/responses"
)

const (
	codexSize  = 65e3 // about what asCodex adds
	codexTools = 40
)

// asCodex gives a request long instructions and many tools, half of them in a namespace.
func asCodex(request *responses.Request) *responses.Request {
	prose := workload.Generate(1, workload.ToolHeavy, 0).Instructions
	functions := make([]string, codexTools)
	for n := range functions {
		properties := simulator.Object{}
		for _, name := range []string{"path", "query", "pattern", "limit", "cursor", "format"} {
			properties[name] = simulator.Object{"type": "string", "description": prose[:60]}
		}
		functions[n] = string(simulator.Object{
			"type": "function", "name": fmt.Sprint("tool_", n), "description": prose[:300],
			"parameters": simulator.Object{"type": "object", "properties": properties, "required": []string{"path"}},
		}.JSON())
	}
	namespace := responses.NewObject().Str("type", "namespace").Str("name", "docs").Raw("tools", responses.Array(functions[codexTools/2:]...))
	tools := append([]string{namespace.String()}, functions[:codexTools/2]...)
	for tool := range request.Get("tools").All() {
		tools = append(tools, tool.Raw())
	}
	return request.With("tools", responses.Array(tools...)).With("instructions", responses.Quote(strings.Repeat(prose, 3)))
}
