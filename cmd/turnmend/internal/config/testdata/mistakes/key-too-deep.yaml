upstreams:
  - name: a
    url: https://example.com/v1
    listen: :8080
