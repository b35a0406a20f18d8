upstream: https://example.com/v1
admin_token: Bearer hunter2
