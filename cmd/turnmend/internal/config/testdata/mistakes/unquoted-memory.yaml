upstream: https://example.com/v1
store: memory:
