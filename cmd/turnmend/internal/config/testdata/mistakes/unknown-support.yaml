upstream: https://example.com/v1
profile_overrides:
  compact: true
