upstream: https://example.com/v1
drain_timeout: 0s
