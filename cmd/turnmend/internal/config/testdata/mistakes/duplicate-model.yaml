upstream: https://example.com/v1
windows:
  a: 8k
  a: 16k
