// Package responses is the wire format of Responses-style endpoints: an
// indexed request, the table of item types, stream events and provider
// profiles.
//
// [Parse] validates and indexes a body in one pass. Requests and items never
// change: an edit returns a new value that shares the rest, so it costs the
// size of one item, and [Request.Pieces] splices the body once. A [Cache]
// spares a resent history most of that pass.
package responses
