# Made by "npm run manifests" from the chart, with store=postgres,replicas=3,proxy.enabled=true,trueforge.allowDirect=true.
---
# Source: trueforge-bridge/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trueforge-bridge
  labels:
    app.kubernetes.io/name: trueforge-bridge
    app.kubernetes.io/instance: "trueforge-bridge"
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: trueforge-bridge
      app.kubernetes.io/instance: "trueforge-bridge"

---
# Source: trueforge-bridge/templates/sops.yaml
# The bridge reloads its rules when these change, with no restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: trueforge-bridge-sops
  labels:
    app.kubernetes.io/name: trueforge-bridge
    app.kubernetes.io/instance: "trueforge-bridge"
    app.kubernetes.io/version: "0.1.0"
data:
  {}

---
# Source: trueforge-bridge/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: trueforge-bridge
  labels:
    app.kubernetes.io/name: trueforge-bridge
    app.kubernetes.io/instance: "trueforge-bridge"
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: trueforge-bridge
    app.kubernetes.io/instance: "trueforge-bridge"
  ports:
    - { name: http, port: 8795, targetPort: serve }
    - { name: gateway, port: 8796, targetPort: gateway }
    - { name: proxy, port: 4000, targetPort: proxy }

---
# Source: trueforge-bridge/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trueforge-bridge
  labels:
    app.kubernetes.io/name: trueforge-bridge
    app.kubernetes.io/instance: "trueforge-bridge"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 3
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      app.kubernetes.io/name: trueforge-bridge
      app.kubernetes.io/instance: "trueforge-bridge"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trueforge-bridge
        app.kubernetes.io/instance: "trueforge-bridge"
        app.kubernetes.io/version: "0.1.0"
    spec:
      automountServiceAccountToken: false
      # A Service named "bridge" would otherwise set BRIDGE_PORT to a URL.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: trueforge-bridge
              app.kubernetes.io/instance: "trueforge-bridge"
      containers:
        - name: serve
          image: "trueforge-bridge:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve, --local]
          ports:
            - { name: serve, containerPort: 8795 }
            - { name: gateway, containerPort: 8796 }
          env:
            - { name: BRIDGE_CHECKPOINT_FILE, value: "/data/bridge.checkpoint" }
            - { name: BRIDGE_GATEWAY_PORT, value: "8796" }
            - { name: BRIDGE_HOST, value: "0.0.0.0" }
            - { name: BRIDGE_PORT, value: "8795" }
            - { name: BRIDGE_PROXY_PORT, value: "off" }
            - { name: BRIDGE_PROXY_URL, value: "http://trueforge-bridge:4000" }
            - { name: INTUTIC_SOPS_DIR, value: "/sops" }
            - { name: TRUEFORGE_BASE_URL, value: "http://trueforge:8790" }
            - name: BRIDGE_STORE
              valueFrom:
                secretKeyRef: { name: "trueforge-bridge", key: BRIDGE_STORE }
            - name: BRIDGE_TOKEN
              valueFrom:
                secretKeyRef: { name: "trueforge-bridge", key: BRIDGE_TOKEN }
            - name: BRIDGE_SIGNING_KEY
              valueFrom:
                secretKeyRef: { name: "trueforge-bridge", key: BRIDGE_SIGNING_KEY, optional: true }
          envFrom:
            - secretRef: { name: "trueforge-bridge", optional: true }
          startupProbe:
            httpGet: { path: /healthz, port: serve }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: serve }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: serve }
            periodSeconds: 5
            timeoutSeconds: 3
          # Requests go on arriving for a moment after a pod is told to stop, until every node has heard of it.
          lifecycle:
            preStop: { exec: { command: [sleep, '5'] } }
          resources:
            limits:
              cpu: "2"
              memory: 1Gi
            requests:
              cpu: 250m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - mountPath: /sops
              name: sops
              readOnly: true
            - mountPath: /tmp
              name: tmp
            - mountPath: /data
              name: data
        - name: proxy
          image: "trueforge-bridge:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [proxy, --local]
          ports:
            - { name: proxy, containerPort: 4000 }
          env:
            - { name: BRIDGE_CHECKPOINT_FILE, value: "/data/bridge.checkpoint" }
            - { name: BRIDGE_HOST, value: "0.0.0.0" }
            - { name: BRIDGE_PROXY_PORT, value: "4000" }
            - { name: BRIDGE_PROXY_URL, value: "http://trueforge-bridge:4000" }
            - { name: INTUTIC_SOPS_DIR, value: "/sops" }
            - name: BRIDGE_STORE
              valueFrom:
                secretKeyRef: { name: "trueforge-bridge", key: BRIDGE_STORE }
            - name: BRIDGE_TOKEN
              valueFrom:
                secretKeyRef: { name: "trueforge-bridge", key: BRIDGE_TOKEN }
            - name: BRIDGE_SIGNING_KEY
              valueFrom:
                secretKeyRef: { name: "trueforge-bridge", key: BRIDGE_SIGNING_KEY, optional: true }
          envFrom:
            - secretRef: { name: "trueforge-bridge", optional: true }
          startupProbe:
            httpGet: { path: /healthz, port: proxy }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: proxy }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: proxy }
            periodSeconds: 5
            timeoutSeconds: 3
          # Requests go on arriving for a moment after a pod is told to stop, until every node has heard of it.
          lifecycle:
            preStop: { exec: { command: [sleep, '5'] } }
          resources:
            limits:
              cpu: "2"
              memory: 1Gi
            requests:
              cpu: 250m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - mountPath: /sops
              name: sops
              readOnly: true
            - mountPath: /tmp
              name: tmp
            - mountPath: /data
              name: data
      volumes:
        - name: sops
          configMap: { name: "trueforge-bridge-sops" }
        - name: tmp
          emptyDir: {}
        - name: data
          # The checkpoint outlives a container here, but not its pod. The chart's checkpointClaim keeps it for good.
          emptyDir: {}
