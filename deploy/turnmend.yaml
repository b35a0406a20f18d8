# An example for `turnmend serve --config turnmend.yaml`. Only an upstream's url is required.
# docs/configuration.md describes every key. Check a file with --check-config; reload it with SIGHUP.
# Flags and TURNMEND_* variables win over this file. Relative paths start at its directory.

listen: 127.0.0.1:8080
# tls_cert: tls/cert.pem
# tls_key: tls/key.pem

# Metrics, health, diagnostics and the status page.
admin_listen: 127.0.0.1:9464
# admin_token_file: admin-token
# allowed_hosts: [llm.example.com]

# A directory, "memory:" (in quotes) or a Redis URL. The default is the user's state directory.
# Keep a URL with a password in TURNMEND_STORE. Sealing keys come from TURNMEND_KEYS, never from here.
# store: /var/lib/turnmend
# store_size: 1GiB
# responses_size: 1GiB

# max_body: 32MiB
# body_budget: 1GiB
# no_websocket: true
# client_timeout: 2m
# drain_timeout: 20m # give the process at least this long to stop
# log_level: warn
# log_format: text

# An upstream's setting at the top level holds for each upstream that lacks its own.
mode: enforce # or report: count what would be changed, and change nothing
api: auto # or responses, or chat: send turns as Chat Completions
client_header: X-Service # names the calling service in the log
clients: [support, search] # these get their own series in metrics

upstreams:
  # Clients use http://127.0.0.1:8080/v1. With no prefix, it takes the paths that no other does.
  - name: openai # the label in metrics and logs
    url: https://api.openai.com/v1
    context_window: 128k # for models that windows lacks; leave it out to learn it from an overflow
    windows:
      gpt-5*: 272k # a final * matches any ending
      gpt-4.1: 1M
    prices: # for a million tokens; only the cost metrics use them. These are examples
      gpt-5*: {input: 1.25, cached: 0.125, cache_write: 1.5625, output: 10}
    models: [o3] # these get their own series too, beside the models above

  # Clients use http://127.0.0.1:8080/azure/v1.
  - name: azure
    prefix: /azure
    url: https://example.openai.azure.com/openai/v1
    ids: auto # or strip, or keep
    tenant_header: X-Tenant-Id # where tokens rotate; only a gateway that you trust may set it
    require_tools: [query_orders] # refuse a turn that does not offer it
    drop_tools: [image_generation] # remove tools of this type from requests
    keep_tools: [read_plan] # compaction never masks its outputs
    summary_patterns: # how this client's own summary requests are known
      - '(?i)^summari[sz]e the conversation'
    summary_model: gpt-5-mini
    wordings: # errors that turnmend does not know; `turnmend explain` prints an entry to start from
      - {match: '^Gateway policy GW-17', reason: content_policy}

  # Clients use http://127.0.0.1:8080/local/v1.
  - name: local
    prefix: /local
    url: http://127.0.0.1:8000/v1
    profile: vllm # by default it follows the host name
    profile_overrides:
      add_quirks: [system_role]
      remove_quirks: [assistant_string_content]
      drop_params: [prompt_cache_key]
      # keep_params: [temperature] # no rule or lesson edits it
      compact: unsupported # or supported, or unknown: try the provider first
      compaction_trigger: unsupported
      context_management: unsupported
    mode: report
    rules_off: [tool_name]
    context_window: 32_768
    # keep_responses: store # or memory, or off. Use store with replicas: every response is then kept there for 30 days
    # no_compaction: true
    # compaction: # shares of the window; --check-config prints those in force
    #   start: 75%
    #   target: 45%
    #   tail: 15%
    # upstream_ca: internal-ca.pem
    connect_timeout: 2s
    header_timeout: 20m
    idle_timeout: 5m
    overload_wait: 30s # 0s passes an overload on at once
