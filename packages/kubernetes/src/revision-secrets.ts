import type { V1Container, V1EnvVar, V1Secret, V1Volume } from '@kubernetes/client-node';
import type { WorkloadRef } from '@outfall/domain';
import type { Revision } from '@outfall/runtime';
import type { Cluster } from './api/cluster.ts';
import { ignoring, type KubernetesError } from './api/kubernetes-error.ts';
import { ifNamespaceExists } from './api/namespaces.ts';
import { SIDECAR, secretName, WORKLOAD_LABEL } from './names.ts';
import { CONFIG_FILE } from './sidecar.ts';

const ADDITIONS_KEY = 'pod.json';

/** What a revision adds to a pod. It is stored with the revision, so going back is exact after an upgrade too. */
export interface Additions {
  readonly sidecar: V1Container;
  readonly volume: V1Volume;
  readonly variables: readonly V1EnvVar[];
}

/** Where the namespace does not exist yet, the restart worker publishes it once the workload appears. */
export async function publishRevision(
  cluster: Cluster,
  workload: WorkloadRef,
  revision: Revision,
): Promise<void> {
  const { namespace } = workload;
  const body = secretOf(workload, revision);
  await ifNamespaceExists(cluster, namespace, () =>
    cluster
      .call(`create a Secret in ${namespace}`, (options) =>
        cluster.core.createNamespacedSecret({ namespace, body }, options),
      )
      .catch((error: KubernetesError) => {
        // The name is a digest of the content, so the one that exists is the same.
        if (!error.alreadyExists) throw error;
      }),
  );
}

export async function readAdditions(
  cluster: Cluster,
  workload: WorkloadRef,
  revision: string,
): Promise<Additions | undefined> {
  const { namespace } = workload;
  const name = secretName(workload, revision);
  const secret = await ifNamespaceExists(cluster, namespace, () =>
    cluster
      .call(`read a Secret in ${namespace}`, (options) =>
        cluster.core.readNamespacedSecret({ namespace, name }, options),
      )
      .catch(ignoring(404)),
  );
  const stored = secret?.data?.[ADDITIONS_KEY];
  if (!stored) return undefined;

  const { sidecar, variables }: Stored = JSON.parse(Buffer.from(stored, 'base64').toString());
  return {
    sidecar,
    volume: { name: SIDECAR, secret: { secretName: name, items: [{ key: CONFIG_FILE, path: CONFIG_FILE }] } },
    variables: variables.map((variable, index) => ({
      name: variable,
      valueFrom: { secretKeyRef: { name, key: variableKey(index) } },
    })),
  };
}

interface Stored {
  readonly sidecar: V1Container;
  readonly variables: readonly string[];
}

function secretOf(workload: WorkloadRef, { id, collector, environment, sidecar }: Revision): V1Secret {
  if (!sidecar) throw new Error('A revision for Kubernetes must name its sidecar.');
  return {
    metadata: {
      name: secretName(workload, id),
      labels: { [WORKLOAD_LABEL]: workload.id, 'app.kubernetes.io/managed-by': 'outfall' },
    },
    immutable: true,
    stringData: {
      [CONFIG_FILE]: collector.reveal(),
      [ADDITIONS_KEY]: JSON.stringify({ sidecar, variables: [...environment.keys()] }),
      ...Object.fromEntries(
        [...environment.values()].map((value, index) => [variableKey(index), value.reveal()]),
      ),
    },
  };
}

/** By number, because a variable's name can be longer than a Secret's key. */
function variableKey(index: number): string {
  return `env.${index}`;
}
