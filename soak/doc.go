// Package soak tests the built binary under faults and under floods of costly
// requests. It needs Linux, and all its traffic stays on loopback.
//
//	go test -v ./soak
//	go test -v -race ./soak -run Soak -duration 3m -seed 7
//
// The seed fixes each agent's conversations and faults. How the agents
// interleave is up to the machine.
package soak
