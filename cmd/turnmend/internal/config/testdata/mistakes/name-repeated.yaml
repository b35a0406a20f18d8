upstreams:
  - name: a
    url: https://example.com/v1
  - name: a
    url: https://example.org
    prefix: /b
