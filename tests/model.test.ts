import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { pathOf, useOutfall } from './fixtures/outfall.ts';
import { rebuild } from './fixtures/rebuild.ts';

const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__X';
const DATABASES = ['a', 'b'];
const outfall = useOutfall();

const database = fc.constantFrom(...DATABASES);
const scope = fc.constantFrom('', ...DATABASES);
const value = fc.constantFrom('one', 'two', '', null);
const command = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({
      kind: fc.constant('save'),
      scope,
      values: fc.record(
        { A: value, B: value, [ENDPOINT]: value.map((host) => host && `https://${host}.example.com`) },
        { requiredKeys: [] },
      ),
      apply: fc.constantFrom('auto', 'auto', 'auto', 'manual'),
    }),
  },
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constantFrom('restart', 'stop', 'start', 'start', 'recreate'),
      scope: database,
    }),
  },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('restore'), scope, pick: fc.nat() }) },
  fc.record({ kind: fc.constant('rollout'), scope }),
);

/** The product's rules, said as plainly as they can be. `runs` is what a database's pod has; null while stopped. */
class Model {
  secrets = { '': {}, a: {}, b: {} };
  runs = { a: {}, b: {} };
  held = { a: false, b: false };

  effective(name) {
    return { ...this.secrets[''], ...this.secrets[name] };
  }

  release(name) {
    this.runs[name] = this.effective(name);
    this.held[name] = false;
  }

  save(name, values, apply) {
    const changed = Object.keys(values).filter((key) => (this.secrets[name][key] ?? null) !== values[key]);
    this.secrets[name] = Object.fromEntries(
      Object.entries({ ...this.secrets[name], ...values }).filter(([, text]) => text !== null),
    );
    for (const db of DATABASES) {
      const reached = changed.some((key) => name === db || (name === '' && !(key in this.secrets[db])));
      if (!reached || !this.runs[db]) continue;
      if (apply === 'manual' || this.held[db]) this.held[db] = true;
      else this.release(db);
    }
  }

  view(name) {
    const keys = Object.keys(this.effective(name)).sort();
    const own = (key) => name !== '' && key in this.secrets[name];
    return {
      secrets: keys.map((key) => ({
        key,
        scope: own(key) ? 'db' : 'org',
        overridesOrg: own(key) && key in this.secrets[''],
      })),
      endpoint: this.effective(name)[ENDPOINT] || null,
    };
  }
}

async function viewOf(uri, query = '') {
  const [secrets, backends] = await Promise.all([
    outfall.get(uri, `/secrets${query}`),
    outfall.get(uri, `/backends${query}`),
  ]);
  return {
    secrets: secrets.items,
    endpoint: backends.items.find(({ name }) => name === 'X')?.endpoint ?? null,
  };
}

test.each([1, 2, 3])(
  'live, as-of and rebuilt state equal a plain model (seed %i)',
  async (seed) => {
    const org = await outfall.organization(...DATABASES);
    const uriOf = (name) => (name ? `${org}:${name}` : org);
    const model = new Model();
    const bornAt = { '': 0, a: 0, b: 0 };
    const past = [];
    const remember = (position) =>
      past.push({ position, model: Object.assign(new Model(), structuredClone(model)) });
    remember((await outfall.settled()).head);

    for (const { kind, scope: name, values, apply, pick } of await fc.sample(command, {
      seed,
      numRuns: 40,
    })) {
      const uri = uriOf(name);
      let answer = null;
      if (kind === 'save') {
        answer = await outfall.save(uri, values, { apply });
        model.save(name, values, apply);
      } else if (kind === 'restore') {
        const points = past.filter(({ position }) => position >= bornAt[name]);
        const point = points[pick % points.length];
        answer = await outfall.post(uri, '/restore', { to: point.position });
        model.save(name, { A: null, B: null, [ENDPOINT]: null, ...point.model.secrets[name] }, 'auto');
      } else if (kind === 'recreate') {
        await outfall.call('DELETE', pathOf(uri));
        answer = await outfall.post(org, '/dbs', { name });
        bornAt[name] = answer.position;
        model.secrets[name] = {};
        model.release(name);
      } else if (kind === 'rollout') {
        answer = await outfall.post(uri, '/rollouts');
        for (const db of name ? [name] : DATABASES) if (model.runs[db]) model.release(db);
      } else if (kind !== 'restart' || model.runs[name]) {
        answer = await outfall.post(uri, `/${kind}`);
        if (kind === 'stop') model.runs[name] = null;
        else if (kind === 'restart' || !model.runs[name]) model.release(name);
      }
      if (answer?.recorded) remember(answer.position);
      expect(await viewOf(uri)).toEqual(model.view(name));
    }

    for (const name of DATABASES.filter((db) => model.runs[db])) {
      const { env, collector } = await outfall.pod(uriOf(name));
      const { A, B, [ENDPOINT]: endpoint } = model.runs[name];
      expect([env.A, env.B, /https:\/\/\w+\.example\.com/.exec(collector)?.[0]]).toEqual(
        [A, B, endpoint].map((text) => text || undefined),
      );
      expect((await outfall.workload(uriOf(name))).held).toBe(model.held[name]);
    }
    const { head } = await outfall.settled();
    expect(await rebuild(outfall)).toEqual({ key_versions: 0, workloads: 0, rollouts: 0 });
    for (let position = past[0].position; position <= head; position += 1) {
      const then = past.findLast((point) => point.position <= position).model;
      for (const name of ['', ...DATABASES].filter((one) => position >= bornAt[one])) {
        expect(await viewOf(uriOf(name), `?at=${position}`)).toEqual(then.view(name));
      }
    }
  },
  120_000,
);
