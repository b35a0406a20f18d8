apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: turnmend
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: turnmend}
