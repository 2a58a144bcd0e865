# Stateless replicas. They need secret.yaml, a PostgreSQL, and the image in a registry of yours.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: facecca
spec:
  progressDeadlineSeconds: 3900 # outlasts the start-up probe
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: facecca}
  template:
    metadata:
      labels: {app.kubernetes.io/name: facecca}
    spec:
      # Or the Service below would set FACECCA_PORT, to an address.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: facecca}
      containers:
        - name: facecca
          image: registry.example/facecca:0.1.0
          ports:
            - {name: http, containerPort: 8000}
          env:
            # By name, so that a pod without one never starts and keeps faces in its scratch folder.
            - name: FACECCA_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: facecca, key: FACECCA_DATABASE_URL}
            - name: FACECCA_API_KEY
              valueFrom:
                secretKeyRef: {name: facecca, key: FACECCA_API_KEY}
          # Threads follow the CPU limit. Every replica holds every gallery in memory.
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {cpu: "2", memory: 3Gi}
          # A change of engine relearns every face before the first answer: allow an hour.
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            failureThreshold: 1800
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          # Blind to the database, whose outage no restart would mend.
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            preStop: # time for the Service to stop sending requests here
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /data}
      volumes:
        - name: scratch # for a restore's archive
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: facecca
spec:
  selector: {app.kubernetes.io/name: facecca}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: facecca
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: facecca}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: facecca
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: facecca}
