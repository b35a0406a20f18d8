apiVersion: v1
kind: Service
metadata:
  name: turnmend
spec:
  ports:
    - {name: http, port: 8080, targetPort: http}
---
# Headless, so that Prometheus finds every replica, draining ones too.
apiVersion: v1
kind: Service
metadata:
  name: turnmend-admin
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  ports:
    - {name: admin, port: 9464, targetPort: admin}
