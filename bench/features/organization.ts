import type { Stage } from './stage.ts';

const ORG = '/v1/orgs/org0';

/** Questions about all of an organization's `size.running` databases, which run an old value of one key. */
export async function timeOrganization(stage: Stage): Promise<void> {
  const { outfall } = stage;
  await outfall.call('PATCH', `${ORG}/secrets`, { set: { LEAKED: 'new' }, apply: 'manual' });
  await outfall.quiet?.();

  await stage.get('Find a leaked key', `${ORG}/secrets/LEAKED/where`);
  await stage.cli('Find a leaked key', 'secret where pxt://org0 LEAKED');
  await stage.get('Where telemetry went', `${ORG}/audit/destinations`);
  await stage.cli('Where telemetry went', 'audit destinations pxt://org0');
  await stage.get("The organization's status", `${ORG}/status`);
  await stage.get('Its rollouts', `${ORG}/rollouts`);
  await stage.get('Its deliveries', `${ORG}/deliveries?limit=100`);
  await stage.time('Plan its deletion: API', () => outfall.call('DELETE', `${ORG}?dryRun=true`));
}
