import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EFFECT_SCHEMAS } from '@outfall/domain';
import { readSettings } from '@outfall/service-host';
import { available } from '@outfall/testkit/parts';
import { scratchFolder } from '@outfall/testkit/server-process';
import { describe, expect, test } from 'vitest';
import { helm, objectsIn, ROOT, renderChart, useCluster } from './fixtures/cluster.ts';
import { Outfall, SERVICES, useOutfall } from './fixtures/outfall.ts';

const read = (path) => readFile(join(ROOT, path), 'utf8');

describe('settings for Kubernetes', () => {
  const sound = { OUTFALL_RUNTIME: 'kubernetes', OUTFALL_BUILTIN: 'none', KUBECONFIG: '/dev/null/absent' };

  test.for([
    [{ OUTFALL_BUILTIN: '' }, 'OUTFALL_BUILTIN must be cloudwatch or none'],
    [{ OUTFALL_BUILTIN: 'files' }, 'OUTFALL_BUILTIN must be cloudwatch or none'],
    [{ KUBECONFIG: '' }, 'KUBECONFIG must be set'],
    [{ OUTFALL_COLLECTOR_IMAGE: 'two words' }, 'OUTFALL_COLLECTOR_IMAGE must name an image'],
  ])('%o is refused', ([change, message]) => {
    expect(() => readSettings({ ...sound, ...change })).toThrow(message);
  });

  test('a kubeconfig that cannot be read stops the start', async () => {
    await expect(Outfall.start({ env: sound })).rejects.toThrow('KUBECONFIG must name one kubeconfig file');
  });
});

describe('the alerts and the dashboard', () => {
  const outfall = useOutfall();

  test('can see the first of anything, since its series starts at zero', async () => {
    const samples = (await (await fetch(`${outfall.url}/metrics`)).text()).split('\n');
    const attempts = Object.keys(EFFECT_SCHEMAS).flatMap((type) => {
      const [, action, stage] = /^outfall\.(\w+)\.(sent|completed|failed|deferred)\./.exec(type) ?? [];
      return action ? `outfall_attempts_total{action="${action}",stage="${stage}"} 0` : [];
    });

    expect(attempts).toHaveLength(20);
    expect(samples).toEqual(
      expect.arrayContaining([
        ...attempts,
        'outfall_task_failures_total{service="config-worker"} 0',
        'outfall_task_failures_total{service="restart-worker"} 0',
        'outfall_change_to_restart_seconds_bucket{le="300"} 0',
        expect.stringMatching(/^process_start_time_seconds \d+$/),
      ]),
    );
  });

  test('name only metrics and labels that are exported', async () => {
    const [{ groups }] = objectsIn(await read('deploy/monitoring/alerts.yaml'));
    const { panels } = JSON.parse(await read('deploy/monitoring/dashboard.json'));
    const queries = [...groups.flatMap(({ rules }) => rules), ...panels.flatMap(({ targets }) => targets)];
    await outfall.save(await outfall.organization('orders'), { REGION: 'eu' });
    await outfall.settled();
    const samples = (await (await fetch(`${outfall.url}/metrics`)).text()).split('\n');

    expect(queries.length).toBeGreaterThan(10);
    for (const { expr } of queries) {
      const [, name, matcher = ''] = /(outfall_\w+)(?:\{(.*?)\})?/.exec(expr);
      const grouping = /by \((\w+)\)/.exec(expr)?.[1].concat('="') ?? '';
      const found = samples.filter(
        (line) => line.startsWith(`${name}{`) && line.includes(matcher) && line.includes(grouping),
      );
      expect(found, expr).not.toEqual([]);
    }
  });
});

describe.skipIf(!available('kubernetes'))('the chart', () => {
  const cluster = useCluster();

  const EVERYTHING = {
    builtin: 'cloudwatch',
    settings: {
      OUTFALL_CLOUDWATCH_REGION: 'us-east-1',
      OUTFALL_RESTART_DEADLINE_MS: 6_000_000,
      OUTFALL_DEBOUNCE_MS: 0,
    },
    allNamespaces: true,
    'services.api.replicas': 3,
    'services.relay.replicas': 0,
    'networkPolicy.apiFrom': [{ namespaceSelector: {} }],
    'networkPolicy.egress': [{ ports: [{ port: 443 }] }],
  };

  test('installs with Helm, and it and the example pass a strict server-side dry run', async () => {
    await cluster.namespace('acme', { bound: false });
    await cluster.namespace('control', {
      bound: false,
      labels: { 'pod-security.kubernetes.io/enforce': 'restricted' },
    });
    const objects = [
      ...(await renderChart({ tenantNamespaces: ['acme'] }, 'control')),
      ...(await renderChart(EVERYTHING, 'control')),
      ...objectsIn(await read('examples/kubernetes/tenant.yaml')),
    ];
    for (const object of objects) await cluster.admin.create(object, '?dryRun=All&fieldValidation=Strict');

    // No job controller runs here, so the migration's hook would never end.
    const flags = [
      '--namespace=control',
      '--set=image=outfall:test,builtin=none,tenantNamespaces={acme}',
      '--no-hooks',
    ];
    const env = {
      KUBECONFIG: await cluster.kubeconfig(cluster.admin.token),
      HOME: await scratchFolder('helm'),
    };
    await helm(['install', 'outfall', 'deploy/helm', ...flags], env);
    // The namespace admits only restricted pods.
    await expect
      .poll(async () => (await cluster.admin.list('v1', 'Pod', 'control')).length, { timeout: 40_000 })
      .toBe(2 * SERVICES.length);
  });

  test('runs each service, with settings that Outfall accepts', async () => {
    const deployments = (await renderChart(EVERYTHING)).filter(({ kind }) => kind === 'Deployment');
    const replicas = {};
    for (const { spec } of deployments) {
      const [{ args, env }] = spec.template.spec.containers;
      const service = args.at(-1);
      replicas[service] = spec.replicas;
      const plain = env.filter(({ name }) => !name.endsWith('_FILE')).map(({ name, value }) => [name, value]);
      expect(
        readSettings({ ...Object.fromEntries(plain), KUBERNETES_SERVICE_HOST: '127.0.0.1' }),
      ).toMatchObject({
        runtime: 'kubernetes',
        restartDeadlineMs: 6_000_000,
        debounceMs: 0,
      });
      expect(spec.template.spec.enableServiceLinks).toBe(false);
      expect(JSON.stringify(spec).includes('operator-token')).toBe(service === 'api');
    }
    expect(replicas).toEqual({ ...Object.fromEntries(SERVICES.map((name) => [name, 2])), api: 3, relay: 0 });
  });

  test.for([
    [{ image: '' }, 'Set `image`'],
    [{ builtin: '' }, 'Set `builtin`'],
    [{ builtin: 'cloudwatch' }, 'OUTFALL_CLOUDWATCH_REGION'],
  ])('refuses %o', async ([values, message]) => {
    await expect(renderChart(values)).rejects.toThrow(message);
  });

  test('lets no service read a Secret outside the tenants, and only the restart worker inside', async () => {
    await cluster.namespace('tenant');
    const asked = [
      'get secrets',
      'list secrets',
      'create secrets',
      'patch deployments',
      'create deployments',
      'create pods',
    ];
    const allowed = [];
    for (const service of SERVICES) {
      for (const namespace of ['tenant', 'outfall', 'kube-system']) {
        for (const [verb, resource] of asked.map((words) => words.split(' '))) {
          const resourceAttributes = {
            namespace,
            verb,
            resource,
            group: resource === 'deployments' ? 'apps' : '',
          };
          const spec = { user: `system:serviceaccount:outfall:outfall-${service}`, resourceAttributes };
          const { status } = await cluster.admin.create({
            apiVersion: 'authorization.k8s.io/v1',
            kind: 'SubjectAccessReview',
            spec,
          });
          if (status.allowed) allowed.push(`${service}: ${verb} ${resource} in ${namespace}`);
        }
      }
    }
    expect(allowed).toEqual([
      'config-worker: create secrets in tenant',
      'restart-worker: get secrets in tenant',
      'restart-worker: list secrets in tenant',
      'restart-worker: create secrets in tenant',
      'restart-worker: patch deployments in tenant',
    ]);
  });
});
