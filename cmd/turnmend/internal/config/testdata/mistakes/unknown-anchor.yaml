upstream: https://example.com/v1
mode: report
rules_off: *quiet
