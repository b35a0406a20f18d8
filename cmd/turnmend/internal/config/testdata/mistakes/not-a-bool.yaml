upstream: https://example.com/v1
no_compaction: maybe
