upstream: https://example.com/v1
admin_token: hunter2
admin_token_file: token
