upstream: https://example.com/v1
contex_window: 128k
