upstream: https://example.com/v1
windows:
  gpt-5: 272
