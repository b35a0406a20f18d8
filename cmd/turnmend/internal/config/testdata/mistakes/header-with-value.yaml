upstream: https://example.com/v1
tenant_header: "X-Key: hunter2"
