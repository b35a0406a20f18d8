upstreams:
  - name: a
    url: https://example.com/v1
  - url: https://example.org
    prefix: /b
