# A Service balances connections, and a gRPC client keeps one for good: without this, the pods
# that the autoscaler adds would get none of its calls.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: inkdigit-balancer
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: inkdigit
      app.kubernetes.io/component: balancer
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: haproxy
          image: haproxy:3.2-alpine
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # In full, since HAProxy does not use the search list.
            - name: SERVERS
              value: inkdigit-servers.$(NAMESPACE).svc.cluster.local
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8000}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 512Mi}
          readinessProbe:
            httpGet: {path: /v2/health/ready, port: http}
            timeoutSeconds: 3
          livenessProbe:
            tcpSocket: {port: http}
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /usr/local/etc/haproxy, readOnly: true}
      volumes:
        - name: config
          configMap: {name: inkdigit-balancer}
---
apiVersion: v1
kind: Service
metadata:
  name: inkdigit
spec:
  selector:
    app.kubernetes.io/name: inkdigit
    app.kubernetes.io/component: balancer
  ports:
    - {name: grpc, port: 50051, appProtocol: kubernetes.io/h2c}
    - {name: http, port: 8000, appProtocol: http}
