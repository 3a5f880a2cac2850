apiVersion: apps/v1
kind: Deployment
metadata:
  name: inkdigit-server
spec:
  # The autoscaler owns the number of replicas.
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: inkdigit
      app.kubernetes.io/component: server
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # A Service named inkdigit-http would otherwise set INKDIGIT_HTTP_PORT.
      enableServiceLinks: false
      # The pause before SIGTERM, then INKDIGIT_GRACE, and some to spare.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: server
          image: inkdigit
          env:
            - {name: INKDIGIT_TOKEN_FILE, value: /secrets/tokens}
            - {name: INKDIGIT_LOG_FORMAT, value: json}
            - {name: INKDIGIT_GRACE, value: "25"}
            - {name: INKDIGIT_QUEUE_MIB, value: "128"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8000}
          resources:
            # The server starts a worker for each core of the limit.
            requests: {cpu: "2", memory: 1Gi}
            # Kubernetes ends the whole pod at the limit, so it allows for the worst: see the docs.
            limits: {cpu: "2", memory: 12Gi}
          startupProbe:
            httpGet: {path: /v2/health/ready, port: http}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /v2/health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /v2/health/live, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Keep serving while the pod's address leaves DNS.
            preStop:
              sleep: {seconds: 10}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tokens, mountPath: /secrets, readOnly: true}
            - {name: models, mountPath: /models, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tokens
          secret: {secretName: inkdigit-tokens}
        # For your own models, put a persistentVolumeClaim here that every pod can mount.
        - name: models
          emptyDir: {}
        - name: tmp
          emptyDir: {}
---
# Resolves to every ready server.
apiVersion: v1
kind: Service
metadata:
  name: inkdigit-servers
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: inkdigit
    app.kubernetes.io/component: server
  ports:
    - {name: grpc, port: 50051, appProtocol: kubernetes.io/h2c}
    - {name: http, port: 8000, appProtocol: http}
