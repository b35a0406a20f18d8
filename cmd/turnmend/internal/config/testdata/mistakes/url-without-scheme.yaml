upstream: api.openai.com/v1
