import type { KubernetesObject } from '@kubernetes/client-node';

/** A Deployment or StatefulSet as a platform would create it, for `org:db` or `org:db/service`. */
export function controller(
  kind: string,
  namespace: string,
  name: string,
  { spec, container }: { spec?: object; container?: object } = {},
): KubernetesObject & { spec: object } {
  const [org = '', db = '', service] = name.split(/[:/]/);
  const app = [org, db, service].filter(Boolean).join('-');
  const labels = {
    'outfall.dev/org': org,
    'outfall.dev/db': db,
    ...(service && { 'outfall.dev/service': service }),
  };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name: app, namespace, labels },
    spec: {
      selector: { matchLabels: { app } },
      template: {
        metadata: { labels: { app } },
        spec: { containers: [{ name: 'app', image: 'app:1', ...container }] },
      },
      ...spec,
    },
  };
}
