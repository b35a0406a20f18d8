// Package e2e tests the built binary with software that others wrote: real
// clients in front of it, and a real llama-server or Ollama behind it.
//
// The tests have the build tag e2e. Start them with e2e/run, which installs
// what they need and gives them a network namespace that has only loopback.
package e2e
