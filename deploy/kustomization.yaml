# See docs/deploy.md. It needs your image's name below, and the Secret `inkdigit-tokens`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
images:
  - name: inkdigit
    newName: registry.example.com/inkdigit
    newTag: 0.1.0
resources:
  - kubernetes/server.yaml
  - kubernetes/balancer.yaml
  - kubernetes/scaling.yaml
configMapGenerator:
  - name: inkdigit-balancer
    files: [haproxy.cfg]
