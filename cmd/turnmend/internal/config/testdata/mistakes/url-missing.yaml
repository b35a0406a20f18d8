upstreams:
  - name: a
    url: https://example.com/v1
  - name: b
    prefix: /b
