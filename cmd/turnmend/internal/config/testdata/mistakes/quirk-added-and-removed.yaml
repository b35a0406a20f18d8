upstream: https://example.com/v1
profile_overrides:
  remove_quirks: [stateless]
  add_quirks: [stateless]
