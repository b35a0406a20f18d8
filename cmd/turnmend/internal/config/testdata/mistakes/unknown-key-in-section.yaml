upstream: https://example.com/v1
compaction:
  strat: 0.6
