apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  serviceName: postgres
  selector:
    matchLabels: {app.kubernetes.io/name: postgres}
  template:
    metadata:
      labels: {app.kubernetes.io/name: postgres}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: postgres:17
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          env:
            - {name: POSTGRES_USER, value: fyke}
            - {name: PGDATA, value: /var/lib/postgresql/data/fyke}
            - name: POSTGRES_PASSWORD
              valueFrom: {secretKeyRef: {name: fyke, key: POSTGRES_PASSWORD}}
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1, --username=fyke]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: scratch, mountPath: /var/run/postgresql, subPath: run}
            - {name: scratch, mountPath: /tmp, subPath: tmp}
      volumes:
        - name: scratch
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  selector: {app.kubernetes.io/name: postgres}
  ports:
    - {port: 5432}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: postgres}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: fyke}
      ports: [{port: 5432}]
