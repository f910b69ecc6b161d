# Made by "npm run manifests" from the chart, with store=sqlite,trueforge.allowDirect=true.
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
# Source: trueforge-bridge/templates/volume.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: trueforge-bridge
  labels:
    app.kubernetes.io/name: trueforge-bridge
    app.kubernetes.io/instance: "trueforge-bridge"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
---
# Source: trueforge-bridge/templates/volume.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: trueforge-bridge-checkpoint
  labels:
    app.kubernetes.io/name: trueforge-bridge
    app.kubernetes.io/instance: "trueforge-bridge"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }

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
  # With no other pod to turn to, the console and metrics stay in reach while this one cannot govern.
  publishNotReadyAddresses: true
  ports:
    - { name: http, port: 8795, targetPort: serve }
    - { name: gateway, port: 8796, targetPort: gateway }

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
  replicas: 1
  strategy:
    # A second daemon on one SQLite store is refused, so the old pod must go first.
    type: Recreate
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
      containers:
        - name: serve
          image: "trueforge-bridge:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve, --local]
          ports:
            - { name: serve, containerPort: 8795 }
            - { name: gateway, containerPort: 8796 }
          env:
            - { name: BRIDGE_CHECKPOINT_FILE, value: "/checkpoint/bridge.checkpoint" }
            - { name: BRIDGE_GATEWAY_PORT, value: "8796" }
            - { name: BRIDGE_HOST, value: "0.0.0.0" }
            - { name: BRIDGE_PORT, value: "8795" }
            - { name: BRIDGE_PROXY_PORT, value: "off" }
            - { name: BRIDGE_STORE, value: "/data/bridge.db" }
            - { name: INTUTIC_SOPS_DIR, value: "/sops" }
            - { name: TRUEFORGE_BASE_URL, value: "http://trueforge:8790" }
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
            - mountPath: /checkpoint
              name: checkpoint
            - mountPath: /data
              name: data
      volumes:
        - name: sops
          configMap: { name: "trueforge-bridge-sops" }
        - name: tmp
          emptyDir: {}
        - name: data
          persistentVolumeClaim: { claimName: "trueforge-bridge" }
        # Apart from the journal, so that it shows when that volume is lost or restored.
        - name: checkpoint
          persistentVolumeClaim: { claimName: "trueforge-bridge-checkpoint" }
