upstreams:
  - name: a
    url: https://example.com/v1
upstream: https://example.com/v1
