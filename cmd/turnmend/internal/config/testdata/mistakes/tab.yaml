upstreams:
  - name: a
    url: https://example.com/v1
	mode: report
