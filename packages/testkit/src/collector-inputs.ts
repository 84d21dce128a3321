import type { CollectorInputs } from '@outfall/collector-config';
import {
  canonicalKey,
  checkBackends,
  credentialKeys,
  type Entry,
  readBackendValue,
  resolveBackends,
  Secret,
  STANDARD_PORTS,
} from '@outfall/domain';

export type Keys = Readonly<Record<string, string>>;

/** What `pxt://acme:orders` runs with after one save of these keys. Throws the `Refusal` that the save would. */
export function collectorInputs(keys: Keys, overrides: Partial<CollectorInputs> = {}): CollectorInputs {
  const entries = new Map<string, Entry>();
  const values = new Map<string, Secret>();
  for (const [typed, text] of Object.entries(keys)) {
    const key = canonicalKey(typed);
    const read = readBackendValue(key, new Secret(text));
    if (!read) continue;
    entries.set(key, { version: 1, setting: read.setting });
    values.set(key, read.value);
  }
  checkBackends({ organization: new Map() }, { organization: entries }, [...entries.keys()]);
  const backends = resolveBackends({ organization: entries });
  const needed = credentialKeys(backends);

  return {
    workload: {
      id: 'workload-1',
      organizationId: 'organization-1',
      organization: 'acme',
      databaseId: 'database-1',
      database: 'orders',
      namespace: 'tenant-acme',
    },
    backends,
    credentials: new Map([...values].filter(([key]) => needed.includes(key))),
    builtin: { kind: 'none' },
    ports: STANDARD_PORTS,
    host: 'local',
    applicationScope: 'pixeltable',
    ...overrides,
  };
}
