import { existsSync } from 'node:fs';
import { readdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { findCollector } from '@outfall/collector-binary';
import { send, span } from '@outfall/testkit/otlp-requests';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { spawnOutfall } from '@outfall/testkit/outfall-process';
import { available } from '@outfall/testkit/parts';
import { scratchFolder } from '@outfall/testkit/server-process';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../scripts/bundle.ts';
import { needingNewerNode } from './fixtures/engines.ts';
import { copyOfTree, lendModules, run } from './fixtures/fresh-clone.ts';
import { eventually } from './fixtures/outfall.ts';

const DATABASE = 'pxt://acme:orders';
const INSTALL_MS = 600_000;

/** Compiled against the installed package, then run. An expected error fails the compilation if a type is `any`. */
const PROGRAM = `
import { OutfallClient } from 'outfall/client';
import { consume, type Event } from 'outfall/consumer';

export async function firstSave(url: string, token: string): Promise<string[]> {
  const stop = new AbortController();
  const keys: string[] = [];
  await consume({
    url,
    token,
    signal: stop.signal,
    checkpoint: { load: async () => undefined, save: async () => {} },
    handle(event: Event) {
      if (event.type !== 'outfall.secrets.changed.v1') return;
      keys.push(...event.data.set.map(({ key }) => key));
      // @ts-expect-error
      event.data.values;
      stop.abort();
    },
  });
  return keys;
}

export async function databases(url: string, token: string): Promise<string[]> {
  const names: string[] = [];
  for await (const database of new OutfallClient({ url, token }).databases('pxt://acme')) {
    // @ts-expect-error
    database.name satisfies number;
    names.push(database.name);
  }
  return names;
}`;

async function install(spec) {
  const folder = await scratchFolder('installed');
  await writeFile(join(folder, 'package.json'), '{ "type": "module" }');
  await run(folder, ['npm', 'install', '--no-audit', spec]);
  return folder;
}

const folders = {};
beforeAll(async () => {
  const source = await copyOfTree();
  await lendModules(source);
  const pack = async () => join(source, (await run(source, ['npm', 'pack', '--silent'])).trim());
  [folders.tarball, folders['git URL']] = await Promise.all([
    pack().then(install),
    install(`git+file://${source}`),
  ]);
  // Nothing below may lean on the source.
  await rm(source, { recursive: true });
}, INSTALL_MS);

describe.for(['tarball', 'git URL'])('installed from a %s', (way) => {
  const inPackage = (...path) => join(folders[way], 'node_modules/outfall', ...path);
  const readJson = async (path) => JSON.parse(await readFile(path, 'utf8'));
  const built = async (suffix) => {
    const files = (await readdir(inPackage('dist'), { recursive: true })).filter(
      (file) => file.endsWith(suffix) && !file.startsWith('console'),
    );
    return (await Promise.all(files.map((file) => readFile(inPackage('dist', file), 'utf8')))).join('\n');
  };

  beforeAll(async () => {
    await writeFile(join(folders[way], 'program.ts'), PROGRAM);
    // No Node types are installed there, and the package's declarations are checked too.
    const tsc = [
      join(ROOT, 'node_modules/.bin/tsc'),
      '--strict',
      '--module',
      'nodenext',
      '--skipLibCheck',
      'false',
    ];
    await run(folders[way], [...tsc, 'program.ts']);
  });

  test('carries the collector manifest, no sources, and types that name no workspace', async () => {
    expect(existsSync(inPackage('deploy/collector/manifest.yaml'))).toBe(true);
    expect(existsSync(inPackage('packages'))).toBe(false);
    expect(await built('.d.ts')).toContain('class OutfallClient');
    expect(await built('.d.ts')).not.toContain('@outfall');
  });

  test('depends on just what it loads, and all of that supports the oldest Node', async () => {
    const loads =
      /(?:^(?:import|.*\} from|import .* from) |\b(?:import|load)\()"((?:@[\w-]+\/)?\w[\w.:-]*)[^"]*"/gm;
    const loaded = [...(await built('.js')).matchAll(loads)]
      .map(([, name]) => name)
      .filter((name) => !isBuiltin(name));
    const manifest = await readJson(inPackage('package.json'));

    expect(new Set(loaded)).toEqual(new Set(Object.keys(manifest.dependencies)));
    expect(needingNewerNode(await readJson(join(folders[way], 'package-lock.json')), manifest)).toEqual([]);
  });

  test.skipIf(!available('collector'))('does the main job', { timeout: 240_000 }, async () => {
    const bin = join(folders[way], 'node_modules/.bin/outfall');
    const sink = await startOtlpSink();
    onTestFinished(sink.close);
    const dataDir = await scratchFolder('data');
    const settings = {
      OUTFALL_DATA_DIR: dataDir,
      OUTFALL_COLLECTOR: await findCollector(),
      OUTFALL_DEBOUNCE_MS: '20',
    };
    const server = await spawnOutfall(await realpath(bin), settings);
    onTestFinished(() => server.stop());
    const { url } = server;
    const token = (await readFile(join(dataDir, 'operator.token'), 'utf8')).trim();
    const outfall = (...args) =>
      run(folders[way], [bin, ...args], { OUTFALL_URL: url, OUTFALL_TOKEN: token });

    await outfall('db', 'create', DATABASE, '--wait');
    await outfall(
      'secret',
      'set',
      DATABASE,
      `OTEL_EXPORTER_OTLP_ENDPOINT=${sink.url}`,
      'OTEL_TRACES_SAMPLER_ARG=1',
      '--wait',
    );
    const [workload] = JSON.parse(await outfall('db', 'status', DATABASE, '--json')).workloads;
    expect(workload).toMatchObject({ restarts: 1, pending: false });
    await send(workload.otlp.http, 'traces', [span({ name: 'checkout' })]);
    await eventually(() =>
      expect(sink.spans).toMatchObject([{ name: 'checkout', resource: { 'pxt.db': 'orders' } }]),
    );

    const page = await (await fetch(`${url}/console/`)).text();
    const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], `${url}/console/`));
    expect(script.headers.get('content-type')).toMatch(/^text\/javascript/);

    const calls = `const { firstSave, databases } = await import('./program.js'), server = process.argv.slice(1);
      console.log(JSON.stringify([await databases(...server), await firstSave(...server)]));`;
    const answer = await run(folders[way], [
      process.execPath,
      '--input-type=module',
      '--eval',
      calls,
      url,
      token,
    ]);
    expect(JSON.parse(answer)).toEqual([
      ['orders'],
      ['OTEL_EXPORTER_OTLP_ENDPOINT', 'OTEL_TRACES_SAMPLER_ARG'],
    ]);
  });
});
