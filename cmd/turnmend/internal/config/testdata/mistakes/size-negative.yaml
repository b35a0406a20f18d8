upstream: https://example.com/v1
store_size: -1GiB
