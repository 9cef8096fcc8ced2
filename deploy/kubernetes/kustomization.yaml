# Needs PostgreSQL and a Secret named turnwatch: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server.yaml, worker.yaml]
images:
  - {name: turnwatch, newName: turnwatch, newTag: 0.2.0}
configMapGenerator:
  - {name: turnwatch, files: [turnwatch.yaml]}
patches:
  - {path: pod.yaml, target: {kind: Deployment}}
