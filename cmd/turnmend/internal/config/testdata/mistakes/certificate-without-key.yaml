upstream: https://example.com/v1
tls_cert: cert.pem
