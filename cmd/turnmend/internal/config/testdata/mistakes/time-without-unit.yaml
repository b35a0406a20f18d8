upstream: https://example.com/v1
idle_timeout: 300
