upstreams:
  - name: a
    url: https://example.com/v1
    upstream_ca: empty.yaml
