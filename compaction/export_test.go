package compaction

import "time"

// SetLease shortens the lease of a claim.
func (e *Engine) SetLease(lease time.Duration) { e.lease = lease }

// SetMaxWait changes how long a turn waits.
func (e *Engine) SetMaxWait(wait time.Duration) { e.maxWait = wait }

// Ledger is exported for tests.
var Ledger = ledger

// MaxJobs is exported for tests.
const MaxJobs = maxJobs
