upstream: https://example.com/v1
summary_patterns: ["(summar"]
