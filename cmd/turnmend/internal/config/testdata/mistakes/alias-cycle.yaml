upstream: https://example.com/v1
x-a: &a
  <<: *a
compaction: *a
