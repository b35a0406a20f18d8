apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      timeInterval: 15s
      # Makes an exemplar a link. The address is the admin listener's, as the browser reaches it.
      exemplarTraceIdDestinations:
        - name: request_id
          url: http://127.0.0.1:9464/?request_id=$${__value.raw}
          urlDisplayLabel: Open its diagnostic
