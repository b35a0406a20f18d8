upstream: https://example.com/v1
# Grüße
