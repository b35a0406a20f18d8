apiVersion: apps/v1
kind: Deployment
metadata:
  name: turnmend
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    spec:
      # The preStop sleep, then drain_timeout for open streams, then a margin.
      terminationGracePeriodSeconds: 930
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add TURNMEND_* variables
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: turnmend}
      containers:
        - name: turnmend
          image: turnmend
          args: [serve, --config, /etc/turnmend/turnmend.yaml]
          env:
            - name: TURNMEND_STORE
              valueFrom:
                secretKeyRef: {name: turnmend, key: store}
            - name: TURNMEND_KEYS
              valueFrom:
                secretKeyRef: {name: turnmend, key: keys}
            # At least twice body_budget, and at most 90% of the memory limit.
            - name: GOMEMLIMIT
              value: 1280MiB
          resources:
            requests: {cpu: 250m, memory: 1536Mi}
            limits: {memory: 1536Mi} # none on CPU: throttling would pause every stream
          ports:
            - {name: http, containerPort: 8080}
            - {name: admin, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /-/ready, port: admin}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe: # slow to act, since a restart cuts every open stream
            httpGet: {path: /-/healthy, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop: # SIGTERM closes the port, so wait until the pod has left its Service
              sleep: {seconds: 10}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/turnmend, readOnly: true}
      volumes:
        - name: config
          configMap: {name: turnmend}
