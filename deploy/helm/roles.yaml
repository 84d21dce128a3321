# What each service may do. The others get no token at all.
# `cluster` holds everywhere and only reads. `tenant` holds only where it is bound.
api:
  cluster:
    - { apiGroups: [""], resources: [namespaces], verbs: [get] }
  tenant:
    # For `backend status`.
    - { apiGroups: [""], resources: [pods], verbs: [list] }
    - { apiGroups: [""], resources: [pods/log], verbs: [get] }

config-worker:
  cluster:
    - { apiGroups: [""], resources: [namespaces], verbs: [get] }
  tenant:
    - { apiGroups: [""], resources: [secrets], verbs: [create] }

restart-worker:
  cluster:
    - { apiGroups: [""], resources: [namespaces], verbs: [get] }
    - { apiGroups: [""], resources: [pods], verbs: [list, watch] }
    - { apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get, list, watch] }
  tenant:
    - { apiGroups: [apps], resources: [deployments, statefulsets], verbs: [patch] }
    - { apiGroups: [""], resources: [secrets], verbs: [get, list, create, delete] }
    # For the names of the variables in `envFrom`.
    - { apiGroups: [""], resources: [configmaps], verbs: [get] }
    # For the revisions that are still needed.
    - { apiGroups: [apps], resources: [replicasets], verbs: [list] }
    # For a StatefulSet that waits on a broken pod.
    - { apiGroups: [""], resources: [pods], verbs: [delete] }
