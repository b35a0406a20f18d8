// Package e2e tests the built binary with software that others wrote: real
// clients in front of it, and a real llama-server or Ollama behind it.
//
// The tests have the build tag e2e. Start them with e2e/run, which installs
// what they need and gives them a network namespace that has only loopback.
// It also runs the tests that call the Go toolchain, which have the same tag:
// those of e2e/outside, bench/load and bench/scale.
package e2e
