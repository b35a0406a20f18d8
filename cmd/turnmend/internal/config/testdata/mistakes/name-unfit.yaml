upstreams:
  - name: my provider
