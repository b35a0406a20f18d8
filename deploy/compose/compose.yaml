# One turnmend, with Valkey, Prometheus and Grafana. Ports are published on loopback only.
#
#   export TURNMEND_UPSTREAM=https://api.openai.com/v1
#   export TURNMEND_KEYS=$(openssl rand -base64 32)   # once: keep it, for example in .env
#   docker compose up --build
name: turnmend

services:
  turnmend:
    build: ../..
    environment:
      TURNMEND_UPSTREAM: ${TURNMEND_UPSTREAM:-}
      TURNMEND_KEYS: ${TURNMEND_KEYS:-}
      TURNMEND_MODE: ${TURNMEND_MODE:-report}
      TURNMEND_CONTEXT_WINDOW: ${TURNMEND_CONTEXT_WINDOW:-}
      TURNMEND_STORE: redis://valkey:6379
      TURNMEND_KEEP_RESPONSES: ${TURNMEND_KEEP_RESPONSES:-auto} # more than one replica needs store
      TURNMEND_ALLOWED_HOSTS: ${TURNMEND_ALLOWED_HOSTS:-turnmend}
      TURNMEND_ADMIN_TOKEN: ${TURNMEND_ADMIN_TOKEN:-} # to delete lessons; Prometheus then needs it too
      TURNMEND_DRAIN_TIMEOUT: 10m
      GOMEMLIMIT: 1280MiB
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9464:9464"]
    stop_grace_period: 10m10s
    mem_limit: 1536m
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    depends_on: [valkey]

  valkey:
    image: docker.io/valkey/valkey:8
    command: [valkey-server, --appendonly, "yes", --maxmemory, 512mb, --maxmemory-policy, volatile-lru]
    volumes: ["valkey:/data"]
    restart: unless-stopped

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/prometheus.yaml, --storage.tsdb.path=/prometheus, --enable-feature=exemplar-storage]
    volumes: ["../prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: docker.io/grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/turnmend.json
    volumes:
      - ../grafana/dashboard.json:/etc/grafana/dashboards/turnmend.json:ro
      - ../grafana/provider.yaml:/etc/grafana/provisioning/dashboards/turnmend.yaml:ro
      - ../grafana/datasource.yaml:/etc/grafana/provisioning/datasources/turnmend.yaml:ro
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped
    depends_on: [prometheus]

volumes:
  valkey:
  prometheus:
