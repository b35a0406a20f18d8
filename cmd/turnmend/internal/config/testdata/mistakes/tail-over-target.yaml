upstream: https://example.com/v1
compaction:
  start: 0.9
  target: 0.3
  tail: 0.4
