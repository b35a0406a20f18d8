apiVersion: 1
providers:
  - name: turnmend
    type: file
    options:
      path: /etc/grafana/dashboards
