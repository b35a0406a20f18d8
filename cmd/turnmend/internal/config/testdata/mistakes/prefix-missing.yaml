upstreams:
  - name: a
    url: https://example.com/v1
  - name: b
    url: https://example.org
