apiVersion: apps/v1
kind: Deployment
metadata: {name: turnwatch-server}
spec:
  replicas: 2
  selector:
    matchLabels: &server {app.kubernetes.io/name: turnwatch, app.kubernetes.io/component: server}
  template:
    metadata: {labels: *server}
    spec:
      containers:
        - name: turnwatch
          args: [serve, --host, 0.0.0.0]
          ports:
            - {name: http, containerPort: 4318}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          # Liveness leaves the database out: a restart would not bring it back.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          # Requests still arrive for a moment after the pod leaves the Service.
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}}
---
apiVersion: v1
kind: Service
metadata:
  name: turnwatch
spec:
  selector: {app.kubernetes.io/name: turnwatch, app.kubernetes.io/component: server}
  ports:
    - {name: http, port: 4318, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: turnwatch-server}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: turnwatch, app.kubernetes.io/component: server}
