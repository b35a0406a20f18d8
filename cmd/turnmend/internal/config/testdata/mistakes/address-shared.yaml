upstream: https://example.com/v1
listen: 127.0.0.1:9464
