// Package soak tests what needs real processes: the built binary under kill -9,
// Redis outages, stalls and floods of costly requests, and what it leaks.
// Whether a reply can be trusted is the question of the package simulation.
// It needs Linux, and all its traffic stays on loopback. It is slow,
// so it runs only with the build tag soak, which CI sets.
//
//	go test -v -tags soak ./soak
//	go test -v -tags soak -race ./soak -run Soak -duration 3m -seed 7
//
// The seed fixes each agent's conversations and faults. How the agents
// interleave is up to the machine.
package soak
