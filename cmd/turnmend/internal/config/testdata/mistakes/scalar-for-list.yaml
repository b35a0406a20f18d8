upstream: https://example.com/v1
rules_off: detach_id
