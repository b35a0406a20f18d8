package compaction

// Ledger is exported for tests.
var Ledger = ledger

// Limits that tests run into.
const (
	MaxJobs    = maxJobs
	ClaimLease = claimLease
)
