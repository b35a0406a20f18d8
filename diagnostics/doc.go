// Package diagnostics records what the proxy did and what providers rejected,
// without recording the conversation.
//
// Package rejection reads a provider's error, which may quote the conversation.
// [NewDiagnostic] reduces that to a [Diagnostic], which is bounded and safe to
// log. A [Monitor] keeps the metrics and the recent diagnostics of each
// [Upstream], and the [Activity] that the status page shows.
package diagnostics
