import type { Point } from '@outfall/contract';
import {
  findScope,
  type Layers,
  layersAt,
  type OrganizationAddress,
  type State,
  versionOf,
} from '@outfall/domain';
import { readLayersAsOf } from '@outfall/projections';
import type { Call } from './http/call.ts';

/** The layers behind a read, now or as of its `at`. Only a read of the present has an ETag. */
export async function layersOfCall(
  call: Call<OrganizationAddress, { at?: Point }>,
): Promise<{ state: State; layers: Layers }> {
  const { api, address, query } = call;
  const { state } = await call.read();
  const present = layersAt(state, address);
  if (query.at !== undefined)
    return { state, layers: await readLayersAsOf(api.db, state, address, query.at) };
  const { organization, database } = findScope(state, address);
  call.reply.header('etag', `"${versionOf(organization, database)}"`);
  return { state, layers: present };
}
