# docs/configuration.md describes every key.
mode: report # change it to enforce when the counts look right

# deployment.yaml is sized for these two: its grace period for the first, and its memory for the second.
drain_timeout: 15m
body_budget: 512MiB

upstreams:
  - name: openai
    url: https://api.openai.com/v1
