# What the hosting platform creates for pxt://acme:orders and its service `web`. Outfall adds the rest.
# The containers only sleep: put your own images in their place.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orders
  namespace: acme
  labels:
    outfall.dev/org: acme
    outfall.dev/db: orders
spec:
  serviceName: orders
  selector:
    matchLabels: { app: orders }
  template:
    metadata:
      labels: { app: orders }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: database
          image: busybox:1.37
          command: [sh, -c, "trap exit TERM; sleep infinity & wait"]
          env:
            # A tenant's secret of this name never replaces it.
            - { name: DATA_DIR, value: /var/lib/orders }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders-web
  namespace: acme
  labels:
    outfall.dev/org: acme
    outfall.dev/db: orders
    outfall.dev/service: web
  annotations:
    # The container that gets the secrets. By default, the first.
    outfall.dev/container: web
spec:
  replicas: 2
  selector:
    matchLabels: { app: orders-web }
  template:
    metadata:
      labels: { app: orders-web }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: web
          image: busybox:1.37
          command: [sh, -c, "trap exit TERM; sleep infinity & wait"]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
# Outfall refuses an internal address when it is saved, but a public name can be pointed at one later.
# Only the network can stop that.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tenant
  namespace: acme
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    # Add your gateway here.
    - from: [{ podSelector: {} }]
    # `backend status` reads the collector's counters.
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: outfall }
          podSelector:
            matchLabels: { app.kubernetes.io/name: outfall, app.kubernetes.io/component: api }
      ports: [{ port: 8888 }]
  egress:
    - to: [{ podSelector: {} }]
    - to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: kube-system }
          podSelector:
            matchLabels: { k8s-app: kube-dns }
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    # The internet. Add what OUTFALL_EGRESS_ALLOW lists, and the address that your pods get AWS credentials from.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
