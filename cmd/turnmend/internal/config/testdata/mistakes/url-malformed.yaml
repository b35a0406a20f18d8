upstream: https://example.com:99999/v1?key=hunter2
