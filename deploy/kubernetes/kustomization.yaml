# Needs Kubernetes 1.30 or later, and a Secret named turnmend: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [deployment.yaml, services.yaml, disruption-budget.yaml]

labels:
  - pairs: {app.kubernetes.io/name: turnmend}
    includeSelectors: true

# The ConfigMap's name carries a hash, so a change of config is a rolling update.
configMapGenerator:
  - name: turnmend
    files: [turnmend.yaml]

images:
  - name: turnmend
    newName: registry.example.com/turnmend # where you pushed it
    newTag: v0.1.0
