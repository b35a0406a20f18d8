upstream: https://example.com/v1
compaction:
  start: 0.4
  target: 0.7
