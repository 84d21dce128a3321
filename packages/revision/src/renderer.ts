import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Layers, type Ports, resolveBackends, type Secret, type WorkloadRef } from '@outfall/domain';
import { type Keyring, readValues } from '@outfall/keyring';
import type { Db } from '@outfall/migrations';
import { openSources, sourcesOf } from './inputs.ts';
import { collectorConfig, type Rendered, render, type Site } from './render.ts';

/** Between turns, the process serves others. */
const RENDERS_PER_TURN = 4;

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
      const rendered: (Rendered | undefined)[] = [];
      for (const { sources, ports } of planned) {
        const inputs = openSources(sources, (id) => unsaved?.get(id) ?? stored.get(id));
        rendered.push(inputs && render(keyring, site, inputs, ports));
        if (rendered.length % RENDERS_PER_TURN === 0) await nextTurn();
      }
      return rendered;
    },
    masked: ({ workload, layers, ports }) =>
      collectorConfig(site, { workload, backends: resolveBackends(layers), credentials: 'masked' }, ports),
  };
}
