import type { Accepted } from '@outfall/contract';
import { findWorkload, type OrganizationAddress, refOf, type WorkloadAddress } from '@outfall/domain';
import { z } from 'zod';
import type { Call } from '../http/call.ts';
import { scopeIdsOf } from '../scope-ids.ts';
import { inDatabase, inOrganization, inService, inWorkload, type Operation, operation } from './operation.ts';
import { currentReceipt, readReceipt } from './receipts.ts';
import { readInstance } from './reports.ts';
import { RouteCall } from './route-call.ts';

const MAX_RECEIPTS = 100;

type Verb = 'start' | 'stop' | 'restart' | 'delete';

const receiptsAsked = inOrganization.extend({
  receipts: z
    .array(z.object({ generation: z.int().positive() }))
    .max(MAX_RECEIPTS, `must hold at most ${MAX_RECEIPTS} receipts`),
});

export const lifecycleOperations = {
  start_db: onDatabase('start'),
  stop_db: onDatabase('stop'),
  restart_db: onDatabase('restart'),
  delete_db: onDatabase('delete'),
  start_service: onService('start'),
  stop_service: onService('stop'),
  restart_service: onService('restart'),

  delete_service: operation(inService, async (call, address) => ({
    receipt: await command(call, 'delete', address),
    service_name: address.service,
  })),

  retry: operation(inWorkload, async (call, address) => ({
    receipt: await command(call, 'restart', address),
  })),

  // The client names only the organization here, also for a token that is limited to one database.
  get_receipts: operation(receiptsAsked, async (from, address, asked) => {
    const call = await RouteCall.enter(from, 'history', { ...address, database: from.caller.scope.database });
    const scope = await scopeIdsOf(call);
    const receipts = [];
    for (const { generation } of asked.receipts)
      receipts.push(await readReceipt(call.api.db, scope, generation));
    return { receipts };
  }),
};

function onDatabase(verb: Verb): Operation {
  return operation(inDatabase, async (call, address) => ({ receipt: await command(call, verb, address) }));
}

function onService(verb: Verb): Operation {
  return operation(inService, async (call, address) => ({
    receipt: await command(call, verb, address),
    instance: await readInstance(call, address),
  }));
}

/** Answers with its receipt. A command that changes nothing has that of the earlier one, which may still be underway. */
async function command(from: Call, verb: Verb, address: OrganizationAddress): Promise<object> {
  const call = await RouteCall.enter(from, verb, address);
  const { position, recorded } = await call.handle<Accepted>();
  if (recorded) return readReceipt(call.api.db, {}, position);
  const organization = await call.readOrganization();
  return currentReceipt(
    call.api.db,
    refOf(organization, findWorkload(organization, address as WorkloadAddress)),
  );
}
