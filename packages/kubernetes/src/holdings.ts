import type { KubernetesListObject, V1Deployment, V1StatefulSet } from '@kubernetes/client-node';
import { formatUri } from '@outfall/domain';
import type { Holding } from '@outfall/runtime';
import type { Cluster } from './api/cluster.ts';
import { KINDS, withKind } from './api/controllers.ts';
import { DB_LABEL, ORG_LABEL, SERVICE_LABEL } from './names.ts';
import { receiptOn } from './receipt.ts';

const PAGE_ITEMS = 500;

/** Every workload that a controller has a receipt for. It only reads, and needs no more than the restart worker may. */
export async function kubernetesHoldings({ apps, call }: Cluster): Promise<Holding[]> {
  const holdings: Holding[] = [];
  for (const kind of KINDS) {
    let next: string | undefined;
    do {
      const page = { labelSelector: `${ORG_LABEL},${DB_LABEL}`, limit: PAGE_ITEMS, _continue: next };
      const { items, metadata } = await call<KubernetesListObject<V1Deployment | V1StatefulSet>>(
        `list the ${kind}s`,
        (options) => apps[`list${kind}ForAllNamespaces`](page, options),
      );
      for (const item of items) {
        const { workload, intent } = receiptOn(withKind(kind, item)) ?? {};
        const labels = item.metadata?.labels ?? {};
        const [organization, database, service] = [ORG_LABEL, DB_LABEL, SERVICE_LABEL].map(
          (key) => labels[key],
        );
        if (workload && intent) {
          holdings.push({
            workloadId: workload,
            uri: formatUri({ organization, database, service }),
            intent,
          });
        }
      }
      next = metadata?._continue;
    } while (next);
  }
  return holdings;
}
