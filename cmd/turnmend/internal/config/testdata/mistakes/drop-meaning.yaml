upstream: https://example.com/v1
profile_overrides:
  drop_params: [previous_response_id]
