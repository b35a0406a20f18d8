package compaction

// Limits that tests run into.
const (
	MaxJobs    = maxJobs
	ClaimLease = claimLease
)
