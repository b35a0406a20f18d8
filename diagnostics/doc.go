// Package diagnostics says why a provider rejected a request, and records it
// without recording the conversation.
//
// [Classify] and [ClassifyEvent] read a provider's error into a [Rejection],
// which may quote the conversation. [NewDiagnostic] reduces that to a
// [Diagnostic], which is bounded and safe to log. A [Monitor] keeps the
// metrics and the recent diagnostics of each [Upstream].
package diagnostics
