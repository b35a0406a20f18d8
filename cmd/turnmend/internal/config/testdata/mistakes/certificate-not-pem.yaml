upstream: https://example.com/v1
tls_cert: empty.yaml
tls_key: empty.yaml
