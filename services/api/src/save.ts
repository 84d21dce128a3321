import type { Saved } from '@outfall/contract';
import {
  type Edit,
  findScope,
  type OrganizationAddress,
  Refusal,
  readEdit,
  Secret,
  type State,
  versionOf,
} from '@outfall/domain';
import { EMPTY_PLAN, planSave } from './commands/plan-save.ts';
import type { Call } from './http/call.ts';

export type SaveCall = Call<
  OrganizationAddress,
  { dryRun?: boolean },
  { apply?: 'auto' | 'manual' } | null | undefined
>;

export interface Keys {
  readonly set?: Readonly<Record<string, string>>;
  readonly unset?: readonly string[];
}

export function editOf({ author }: Call, { set = {}, unset = [] }: Keys): Edit {
  return readEdit(
    Object.entries(set).map(([key, value]) => [key, new Secret(value)]),
    unset,
    author,
  );
}

/** Every route that changes secrets ends here, so each has the same limits, versions and plan. */
export async function save<Extra extends object>(
  call: SaveCall,
  editFor: (state: State) => { readonly edit: Edit; readonly answer: Extra },
): Promise<Saved & Extra> {
  const { address, api } = call;
  const dryRun = call.query.dryRun;
  const apply = call.body?.apply ?? 'auto';
  const ifVersion = versionsIn(call.request.headers['if-match']);

  return call[dryRun ? 'rehearse' : 'submit'](async (state, version) => {
    const { edit, answer } = editFor(state);
    const save = { apply, ifVersion, ...edit };
    const decision = await api.saves.decide(state, address, save, version);
    const decided = { ...decision, answer: Object.assign(decision.answer, answer) };
    if (!dryRun) return decided;

    const { change } = decision;
    const plan = change
      ? await planSave(api.renderer, state, { address, save, change, version })
      : EMPTY_PLAN;
    // A plan's version is the present one, ready to be sent back with the save itself.
    return { answer: { ...decided.answer, ...plan, version: versionAt(state, address) } };
  });
}

function versionAt(state: State, address: OrganizationAddress): number {
  const { organization, database } = findScope(state, address);
  return versionOf(organization, database);
}

/** Proxies that compress an answer weaken its ETag, and people leave the quotes off. Both mean the same here. */
function versionsIn(ifMatch: string | undefined): number[] | undefined {
  if (ifMatch === undefined || ifMatch.trim() === '*') return undefined;
  return ifMatch.split(',').map((tag) => {
    const version = /^(?:W\/)?"?(\d{1,15})"?$/.exec(tag.trim())?.[1];
    if (version === undefined)
      throw new Refusal('stale_version', 'If-Match holds no ETag of this scope, such as "12".');
    return Number(version);
  });
}
