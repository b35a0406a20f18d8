upstream: https://example.com/v1
require_tools: [“query”]
