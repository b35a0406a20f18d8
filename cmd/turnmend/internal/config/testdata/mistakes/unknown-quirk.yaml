upstream: https://example.com/v1
profile_overrides:
  add_quirks: [store_flase]
