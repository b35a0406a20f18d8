// Package soak tests the built binary under faults, with whole histories, chains
// and sockets, and under floods of costly requests.
// It needs Linux, and all its traffic stays on loopback. It is slow,
// so it runs only with the build tag soak, which CI sets.
//
//	go test -v -tags soak ./soak
//	go test -v -tags soak -race ./soak -run Soak -duration 3m -seed 7
//
// The seed fixes each agent's conversations and faults. How the agents
// interleave is up to the machine.
package soak
