apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-deployment
spec:
  template:
    spec:
      automountServiceAccountToken: false
      # A Service named fyke would otherwise set FYKE_* variables.
      enableServiceLinks: false
      # Above the 25 seconds that a service may take to drain.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        # So that a volume for outputs is writable, without a walk through it at each start.
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 2Gi}
      containers:
        - name: service
          image: fyke:0.1.0
          command: [fyke, serve]
          envFrom:
            - configMapRef: {name: fyke-settings}
          # These win over fyke-settings, so they hold only what is secret or the pod's own.
          env:
            - name: NODE_IP
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
            - name: FYKE_ADVERTISE
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: FYKE_TOKEN
              valueFrom: {secretKeyRef: {name: fyke, key: FYKE_TOKEN}}
            - name: FYKE_METRICS_TOKEN
              valueFrom: {secretKeyRef: {name: fyke, key: FYKE_METRICS_TOKEN, optional: true}}
            - name: FYKE_CONSUL_TOKEN
              valueFrom: {secretKeyRef: {name: fyke, key: FYKE_CONSUL_TOKEN, optional: true}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
