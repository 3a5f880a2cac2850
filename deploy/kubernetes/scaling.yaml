apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: inkdigit-server
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: inkdigit-server}
  minReplicas: 2
  # haproxy.cfg has places for 32, and an update adds a quarter for a while.
  maxReplicas: 20
  metrics:
    # An idle server uses no CPU, so CPU follows the load.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: inkdigit-server
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: inkdigit
      app.kubernetes.io/component: server
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: inkdigit-balancer
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: inkdigit
      app.kubernetes.io/component: balancer
