# A worker has no port to probe. If one hangs, its leases and partitions pass to the others.
apiVersion: apps/v1
kind: Deployment
metadata: {name: turnwatch-worker}
spec:
  replicas: 1
  selector:
    matchLabels: &worker {app.kubernetes.io/name: turnwatch, app.kubernetes.io/component: worker}
  template:
    metadata: {labels: *worker}
    spec:
      containers:
        - name: turnwatch
          args: [worker]
