upstream: https://example.com/v1/responses/
