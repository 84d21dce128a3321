import type { V1Container, V1Probe } from '@kubernetes/client-node';
import {
  COLLECTOR_ENVIRONMENT,
  COLLECTOR_MEMORY_MIB,
  MASKING_VARIABLES,
  POD_NAME_VARIABLE,
  POD_NAMESPACE_VARIABLE,
} from '@outfall/collector-config';
import { STANDARD_PORTS } from '@outfall/domain';
import { SIDECAR } from './names.ts';

export const CONFIG_FILE = 'collector.json';
const CONFIG_FOLDER = '/etc/outfall';
/** The official image's user. */
const USER = 10_001;

/**
 * A native sidecar: it starts before the application and stops after it. It has no readiness probe, which
 * would take a database out of service for its collector's sake.
 */
export function sidecarSpec(image: string): V1Container {
  const healthCheck: V1Probe = { httpGet: { path: '/', port: STANDARD_PORTS.health }, timeoutSeconds: 5 };
  return {
    name: SIDECAR,
    image,
    restartPolicy: 'Always',
    args: [`--config=file:${CONFIG_FOLDER}/${CONFIG_FILE}`],
    env: [
      ...Object.entries({ ...COLLECTOR_ENVIRONMENT, ...MASKING_VARIABLES }).map(([name, value]) => ({
        name,
        value,
      })),
      { name: POD_NAME_VARIABLE, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      { name: POD_NAMESPACE_VARIABLE, valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
    ],
    volumeMounts: [{ name: SIDECAR, mountPath: CONFIG_FOLDER, readOnly: true }],
    resources: {
      requests: { cpu: '25m', memory: '128Mi' },
      limits: { cpu: '1', memory: `${COLLECTOR_MEMORY_MIB}Mi` },
    },
    startupProbe: { ...healthCheck, periodSeconds: 1, failureThreshold: 60 },
    livenessProbe: { ...healthCheck, periodSeconds: 20, failureThreshold: 3 },
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
    },
  };
}
