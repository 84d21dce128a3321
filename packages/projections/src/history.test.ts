import { commandStream, FLEET_STREAM } from '@outfall/domain';
import { append, positionAt, readEvents, readPage } from '@outfall/event-store';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { queryCost } from '@outfall/testkit/query-cost';
import * as fc from 'fast-check';
import { sql } from 'kysely';
import { beforeAll, describe, expect, test } from 'vitest';
import { indexKeys, keepReached, readHistory, readSecretsAt, walkHistory } from './index.ts';

const BUSY_EVENTS = 12_000;
const SAVED = 'outfall.secrets.changed.v1';
const CREATED = 'outfall.database.created.v1';
const REVOKED = 'outfall.token.revoked.v1';

const FLEET = {};
const ORGANIZATION = { organizationId: 'acme' };
const DATABASE = { organizationId: 'acme', databaseId: 'acme-orders' };

const postgres = useDatabase();
let log = [];

function draft(organization, database, type, data = {}, actor = 'operator') {
  const subject = `pxt://${organization}${database ? `:${database}` : ''}`;
  const place = database && { databaseId: `${organization}-${database}`, database };
  return { stream: commandStream(organization), type, subject, actor, data: { ...place, ...data } };
}

function save(organization, database, key, actor) {
  return draft(organization, database, SAVED, { set: [{ key }], unset: [] }, actor);
}

/** Whatever is rare comes first, so that a search from the newest event would have to pass all the rest. */
beforeAll(async () => {
  const { db } = postgres;
  const rare = (organization) => [
    draft(organization, 'orders', CREATED),
    draft(organization, 'stock', CREATED),
    save(organization, 'orders', 'RARE', 'token:rare'),
    save(organization, undefined, 'RARE'),
    save(organization, undefined, 'OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO'),
    save(organization, 'reserved', 'RARE'),
  ];
  const busy = Array.from({ length: BUSY_EVENTS }, (_, n) =>
    save('acme', n % 2 ? 'stock' : 'orders', 'BUSY'),
  );
  const revoked = { stream: FLEET_STREAM, type: REVOKED, subject: 'pxt://', actor: 'token:rare', data: {} };
  for (const drafts of [[revoked], rare('acme'), rare('other'), busy]) {
    await append(db, [{ stream: drafts[0].stream, drafts }]);
  }
  await indexKeys(db, 'acme');
  await sql`analyze`.execute(db);
  log = await readEvents(db.selectFrom('events').orderBy('position'));
});

test('finds what a search of every event would, in pages and in one walk', async () => {
  const { db } = postgres;
  const isIn = ({ subject, data }, { organizationId, databaseId }) =>
    databaseId
      ? data.databaseId === databaseId || (subject === 'pxt://acme' && data.set[0].key !== 'RARE')
      : subject.startsWith(`pxt://${organizationId ?? ''}`);
  const passes = (event, { key, actor, type, database }) =>
    (!key || event.data.set?.[0].key === key) &&
    (!actor || event.actor.endsWith(actor)) &&
    (!type || type.includes(event.type)) &&
    (!database || event.data.database === database);
  const positionsOf = (events) => events.map(({ position }) => position);
  const filters = fc.record(
    {
      key: fc.constantFrom('RARE', 'BUSY'),
      actor: fc.constantFrom('rare', 'operator'),
      type: fc.subarray([SAVED, CREATED, REVOKED], { minLength: 1 }),
      database: fc.constantFrom('orders', 'reserved'),
    },
    { requiredKeys: [] },
  );
  const position = fc.option(fc.oneof(fc.nat(20), fc.nat(log.length)), { nil: undefined, freq: 2 });
  const page = fc.record({ after: position, before: position, limit: fc.integer({ min: 1, max: 5 }) });

  await fc.assert(
    fc.property(
      fc.constantFrom(FLEET, ORGANIZATION, DATABASE),
      filters,
      page,
      async (scope, filters, page) => {
        const { after, before = Infinity, limit } = page;
        const all = positionsOf(log.filter((event) => isIn(event, scope) && passes(event, filters)));
        const inRange = all.filter((position) => position > (after ?? 0) && position < before);

        const { events } = await readHistory(db, scope, { ...filters, ...page });

        expect(positionsOf(events)).toEqual(
          (after === undefined ? inRange.reverse() : inRange).slice(0, limit),
        );
      },
    ),
    { seed: 8, numRuns: 150 },
  );
  const walked = [];
  for await (const events of walkHistory(db, DATABASE, { key: 'BUSY' }, readPage)) walked.push(...events);
  expect(walked).toEqual(log.filter((event) => isIn(event, DATABASE) && passes(event, { key: 'BUSY' })));
});

describe.each([
  ['a database', DATABASE],
  ['an organization', ORGANIZATION],
  ['the fleet', FLEET],
])("a page of %s's history does not read through the log", (_name, scope) => {
  beforeAll(async () => void (await sql`update consumers set position = ${log.length}`.execute(postgres.db)));

  test.each([
    [{}, undefined],
    [{ key: 'BUSY' }, undefined],
    [{ key: 'RARE' }, scope.databaseId ? 'key_versions_pkey' : 'key_versions_organization'],
    [{ backend: 'TEMPO' }, scope.databaseId ? 'key_versions_pkey' : 'key_versions_organization'],
    [{ actor: 'rare' }, 'events_actor'],
    [{ database: 'reserved' }, 'events_database'],
    [{ database: 'nosuch' }, 'events_database'],
    [{ type: [CREATED] }, 'events_type'],
    [{ type: [SAVED], actor: 'rare' }, 'events_actor'],
    [{ since: new Date('2999-01-01') }, undefined],
    [{ until: new Date(0) }, undefined],
  ])('with %j', async (filters, index) => {
    const cost = await queryCost(postgres.db, (db) => readHistory(db, scope, { ...filters, limit: 10 }));

    if (index) expect(cost.indexes).toContain(index);
    expect(cost.rows, `${cost.indexes} ${cost.scanned}`).toBeLessThan(BUSY_EVENTS / 3);
    expect(cost.statements).toBeLessThanOrEqual(6);
  });
});

test('an as-of read takes a few index entries for each key, however long its history', async () => {
  const at = { scopeId: DATABASE.databaseId, position: BUSY_EVENTS / 2 };

  const keys = await queryCost(postgres.db, (db) => readSecretsAt(db, [at]));
  const time = await queryCost(postgres.db, (db) => positionAt(db, new Date()));

  expect([...keys.result(at).keys()]).toEqual(['BUSY', 'RARE']);
  expect(keys).toMatchObject({ statements: 1, indexes: ['key_versions_pkey'], scanned: [] });
  expect(keys.rows).toBeLessThan(10);
  expect(time).toMatchObject({ statements: 1, indexes: ['events_pkey'] });
  expect(time.rows).toBeLessThan(30);
});

test("readers fold the projector's backlog once between them", async () => {
  const again = await queryCost(postgres.db, (db) => indexKeys(db, 'acme'));

  expect(again.rows).toBeLessThan(100);
});

test('one statement tells which databases a change of the organization reached', async () => {
  const { position } = log.find(({ subject }) => subject === 'pxt://acme');
  const asked = ['orders', 'stock'].map((name) => ({
    ...ORGANIZATION,
    databaseId: `acme-${name}`,
    position,
  }));

  const indexing = await queryCost(postgres.db, (db) => indexKeys(db, 'acme'));
  const cost = await queryCost(postgres.db, (db) => keepReached(db, asked));

  expect(cost).toMatchObject({
    result: [asked[1]],
    statements: indexing.statements + 1,
    indexes: expect.arrayContaining(['events_scope']),
  });
  expect(cost.scanned).not.toContain('events');
});
