upstream: https://example.com/v1
max_body: 10MiB
body_budget: 20MiB
