upstreams:
  - name: a
    url: https://example.com/v1
    prefix: /a
  - name: b
    url: https://example.org
    prefix: /a/
