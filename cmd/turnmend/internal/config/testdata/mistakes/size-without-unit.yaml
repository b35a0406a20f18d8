upstream: https://example.com/v1
max_body: 64
