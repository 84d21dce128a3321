import { type Layers, type Ports, resolveBackends, type Secret, type WorkloadRef } from '@outfall/domain';
import { type Keyring, readValues } from '@outfall/keyring';
import type { Db } from '@outfall/migrations';
import { createPace } from '@outfall/service-host';
import pLimit from 'p-limit';
import { openSources, sourcesOf } from './inputs.ts';
import { collectorConfig, type Rendered, render, type Site } from './render.ts';

const IDS_PER_BATCH = 100;
const CONCURRENT_ID_BATCHES = 3;

export interface RenderRequest {
  readonly workload: WorkloadRef;
  readonly layers: Layers;
  readonly ports: Ports;
}

export interface Renderer {
  /** One result per request, with one query for them all. A result is absent if a value has been erased. */
  render(requests: readonly RenderRequest[]): Promise<(Rendered | undefined)[]>;
  /**
   * Only the revisions' ids, in bounded memory however many are asked for, and by however many callers.
   * `unsaved` holds the values of a save that is only being planned, by `valueId`.
   */
  ids(
    requests: readonly RenderRequest[],
    unsaved?: ReadonlyMap<string, Secret>,
  ): Promise<(string | undefined)[]>;
  /** The collector's config with `[secret]` for each credential. It decrypts nothing. */
  masked(request: RenderRequest): object;
}

export function createRenderer(db: Db, keyring: Keyring, site: Site): Renderer {
  const inTurn = pLimit(CONCURRENT_ID_BATCHES);

  async function renderEach<Kept>(
    requests: readonly RenderRequest[],
    unsaved: ReadonlyMap<string, Secret> | undefined,
    keep: (rendered: Rendered) => Kept,
  ): Promise<(Kept | undefined)[]> {
    const planned = requests.map(({ workload, layers, ports }) => ({
      ports,
      sources: sourcesOf(workload, layers),
    }));
    const refs = planned.flatMap(({ sources: { workload, credentials, variables } }) =>
      [...credentials, ...variables].map((ref) => ({ ...ref, organizationId: workload.organizationId })),
    );
    const stored = await readValues(db, keyring, refs);
    const pace = createPace();
    const kept: (Kept | undefined)[] = [];
    for (const { sources, ports } of planned) {
      const inputs = openSources(sources, (id) => unsaved?.get(id) ?? stored.get(id));
      kept.push(inputs && keep(await pace(() => render(keyring, site, inputs, ports))));
    }
    return kept;
  }

  return {
    render: (requests) => renderEach(requests, undefined, (rendered) => rendered),
    async ids(requests, unsaved) {
      const ids: (string | undefined)[] = [];
      for (let start = 0; start < requests.length; start += IDS_PER_BATCH) {
        const batch = requests.slice(start, start + IDS_PER_BATCH);
        ids.push(...(await inTurn(() => renderEach(batch, unsaved, ({ revision }) => revision.id))));
      }
      return ids;
    },
    masked: ({ workload, layers, ports }) =>
      JSON.parse(
        collectorConfig(site, { workload, backends: resolveBackends(layers), credentials: 'masked' }, ports),
      ),
  };
}
