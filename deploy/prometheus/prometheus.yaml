# For the Compose stack.
global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: turnmend
    static_configs:
      - targets: ["turnmend:9464"]
