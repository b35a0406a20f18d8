upstreams:
  openai:
    url: https://example.com/v1
