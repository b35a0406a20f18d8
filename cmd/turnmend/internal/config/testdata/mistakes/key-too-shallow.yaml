upstream: https://example.com/v1
compaction:
start: 0.6
