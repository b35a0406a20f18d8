upstream:https://example.com/v1
