// Package simulation runs the real proxy in seeded worlds, and judges every turn.
//
// A seed draws a server, the proxy's config, some conversations and their mishaps.
// Each piece of text carries a mark, and the model notes the marks that it reads.
// The oracle compares those notes with what the client sent and got. Only host.go
// and outage.go import the product, so a fault of the product cannot hide itself here.
//
//	go test ./simulation                              # a short run
//	go test ./simulation -run Worlds -v -turns 100000 # a long one
//	go test ./simulation -run Worlds -v -replay 17    # one world, with a trace
//
// A seed fixes the draws. It does not fix the moment at which a background summary
// lands, so a finding that depends on one may need -count to show again.
package simulation
