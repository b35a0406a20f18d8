upstreams:
  - name: a
    url: https://example.com/v1
    require-tools: [a]
