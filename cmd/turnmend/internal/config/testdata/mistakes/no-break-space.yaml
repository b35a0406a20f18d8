upstream: https://example.com/v1
mode: report
ids: keep
