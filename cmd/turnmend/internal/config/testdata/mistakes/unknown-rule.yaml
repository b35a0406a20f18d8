upstream: https://example.com/v1
rules_off:
  - tool_name
  - detach_ids
