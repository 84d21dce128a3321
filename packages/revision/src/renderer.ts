import { type Layers, type Ports, resolveBackends, type Secret, type WorkloadRef } from '@outfall/domain';
import { type Keyring, readValues } from '@outfall/keyring';
import type { Db } from '@outfall/migrations';
import { openSources, sourcesOf } from './inputs.ts';
import { collectorConfig, type Rendered, render, type Site } from './render.ts';

export interface RenderRequest {
  readonly workload: WorkloadRef;
  readonly layers: Layers;
  readonly ports: Ports;
}

export interface Renderer {
  /**
   * One result per request, with one query for them all. A result is absent if a value has been erased.
   * `unsaved` holds the values of a save that is only being planned, by `valueId`.
   */
  render(
    requests: readonly RenderRequest[],
    unsaved?: ReadonlyMap<string, Secret>,
  ): Promise<(Rendered | undefined)[]>;
  /** The collector's config with `[secret]` for each credential. It decrypts nothing. */
  masked(request: RenderRequest): object;
}

export function createRenderer(db: Db, keyring: Keyring, site: Site): Renderer {
  return {
    async render(requests, unsaved) {
      const planned = requests.map(({ workload, layers, ports }) => ({
        ports,
        sources: sourcesOf(workload, layers),
      }));
      const refs = planned.flatMap(({ sources: { workload, credentials, variables } }) =>
        [...credentials, ...variables].map((ref) => ({ ...ref, organizationId: workload.organizationId })),
      );
      const stored = await readValues(db, keyring, refs);
      return planned.map(({ sources, ports }) => {
        const inputs = openSources(sources, (id) => unsaved?.get(id) ?? stored.get(id));
        return inputs && render(keyring, site, inputs, ports);
      });
    },
    masked: ({ workload, layers, ports }) =>
      collectorConfig(site, { workload, backends: resolveBackends(layers), credentials: 'masked' }, ports),
  };
}
