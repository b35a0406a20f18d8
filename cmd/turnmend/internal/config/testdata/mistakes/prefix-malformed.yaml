upstreams:
  - name: a
    url: https://example.com/v1
    prefix: a/*
