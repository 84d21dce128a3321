import {
  type Address,
  type Entry,
  findScope,
  formatUri,
  type Layers,
  type Project,
  Refusal,
  type State,
} from '@outfall/domain';
import { positionAt } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { creationOf } from './creation.ts';
import { indexKeys, PROJECT_KEY, projectScopeId } from './key-versions.ts';
import { readSecretsAt } from './secrets-at.ts';

export interface LayersAsOf extends Layers {
  readonly position: number;
  readonly existed: boolean;
  readonly project?: Project & Partial<Entry>;
}

/** What a scope or a workload that exists today had at an earlier position or time. */
export async function lookBack(
  db: Db,
  state: State,
  address: Address,
  point: number | Date,
): Promise<LayersAsOf> {
  const { organization, database } = findScope(state, address);
  const head = await indexKeys(db, organization.id);
  const position = typeof point === 'number' ? point : Math.min(await positionAt(db, point), head);
  if (position > head) throw new Refusal('invalid', `The log has not reached position ${position} yet.`);

  const scope = { scopeId: organization.id, position };
  const own = database && { scopeId: database.id, position };
  const project = database && { scopeId: projectScopeId({ ...address, databaseId: database.id }), position };
  const [secretsAt, { createdAt }] = await Promise.all([
    readSecretsAt(db, [scope, own ?? [], project ?? []].flat()),
    db.selectNoFrom(creationOf((own ?? scope).scopeId).as('createdAt')).executeTakeFirstOrThrow(),
  ]);
  const settings = project && secretsAt(project).get(PROJECT_KEY);
  if (position < createdAt || (address.service !== undefined && !settings)) {
    return { position, existed: false, organization: new Map() };
  }
  return {
    position,
    existed: true,
    organization: secretsAt(scope),
    database: own && secretsAt(own),
    project: settings,
  };
}

/** Refuses a point from before the scope existed, where `lookBack` finds it empty. */
export async function readLayersAsOf(
  db: Db,
  state: State,
  address: Address,
  point: number | Date,
): Promise<LayersAsOf> {
  const layers = await lookBack(db, state, address, point);
  if (layers.existed) return layers;
  throw new Refusal('not_found', `${formatUri(address)} did not exist yet at that point.`);
}
