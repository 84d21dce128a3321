export { type Cluster, connectCluster } from './api/cluster.ts';
export { kubernetesHoldings } from './holdings.ts';
export { kubernetesRuntime } from './kubernetes-runtime.ts';
export { sidecarSpec } from './sidecar.ts';
