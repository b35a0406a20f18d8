upstream: https://example.com/v1
compaction:
  start: 60
