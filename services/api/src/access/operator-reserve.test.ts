import { createHash } from 'node:crypto';
import { OPERATOR, Secret } from '@outfall/domain';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { expect, test } from 'vitest';
import { Sessions } from '../console/sessions.ts';
import { Authenticator } from './authenticator.ts';
import { issueToken } from './token-hashes.ts';

const postgres = useDatabase();
const FULL = { status: 'rejected', reason: { code: 'unavailable' } };

/** Places are taken as a call is made, so none of the flood has ended when the `last` calls come. */
async function behind(count, flood, ...last) {
  const calls = [...Array(count).fill(flood), ...last].map((call) => call());
  return (await Promise.allSettled(calls)).slice(count);
}

test("an operator's token that was checked before gets past tenants who wait for theirs", async () => {
  const tokens = new Map(['admin', 'operator'].map((role) => [role, { id: role, name: role, role }]));
  const aggregates = { load: async () => ({ state: { tokens } }) };
  const authenticator = new Authenticator(postgres.db, aggregates, new Secret('unused'));
  const [tenant, operator] = await Promise.all(
    [...tokens.keys()].map(async (id) => {
      const token = await issueToken(postgres.db, id, 'fleet');
      return () => authenticator.authenticate(token);
    }),
  );
  await operator();
  authenticator.forget();

  expect(await behind(2000, tenant, tenant, operator)).toMatchObject([FULL, { value: { role: 'operator' } }]);
});

test("an operator's link and session get past a flood of look-ups, on any replica", async () => {
  const keyring = { digest: (purpose, text) => createHash('sha256').update(`${purpose} ${text}`).digest() };
  const [issuer, replica] = [new Sessions(postgres.db, keyring), new Sessions(postgres.db, keyring)];
  const ofTenant = await issuer.begin('tenant', 'csrf', { role: 'admin' });
  const cookie = await issuer.begin('operator', 'csrf', OPERATOR);
  const link = await issuer.issueLink('operator', OPERATOR);

  const outcomes = await behind(
    250,
    () => replica.tokenHashOf('guess', 'csrf'),
    () => replica.tokenHashOf(ofTenant, 'csrf'),
    () => replica.tokenHashOf(cookie, 'csrf'),
    () => replica.redeemLink(link),
  );

  expect(outcomes).toMatchObject([FULL, { value: 'operator' }, { value: 'operator' }]);
});
