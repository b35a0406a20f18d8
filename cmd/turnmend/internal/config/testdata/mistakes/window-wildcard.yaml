upstream: https://example.com/v1
windows:
  gpt-*-mini: 128k
