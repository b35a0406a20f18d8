# docs/configuration.md describes every key.
mode: report # change it to enforce when the counts look right

# deployment.yaml is sized for these two: its grace period for the first, and its memory for the second.
drain_timeout: 15m
body_budget: 512MiB

# A client's next turn may reach the other replica, so each response goes to the shared store at once.
keep_responses: store

upstreams:
  - name: openai
    url: https://api.openai.com/v1
    keep_responses: auto # only for a provider that keeps history itself: remove it if you change the url
