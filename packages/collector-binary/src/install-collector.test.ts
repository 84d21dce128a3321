import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import which from 'which';
import { cachedPath } from './cached-path.ts';
import { COLLECTOR_VERSION, findCollector, installCollector } from './index.ts';
import { manifestPath } from './manifest.ts';

const TOOLS = await Promise.all(
  ['tar', 'gzip', 'mkdir', 'chmod', 'sleep'].map(async (name) => [name, await which(name)]),
);
const QUIET = { progress() {} };
const NO_SERVER = 'not a URL';

let folder: string;

// A machine with no Go, no collector and an empty cache.
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'outfall-install-'));
  await mkdir(join(folder, 'bin'));
  for (const [name, path] of TOOLS) await symlink(path, join(folder, 'bin', name));
  vi.stubEnv('PATH', join(folder, 'bin'));
  vi.stubEnv('XDG_CACHE_HOME', join(folder, 'cache'));
  vi.stubEnv('OUTFALL_COLLECTOR', '');
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(folder, { recursive: true });
});

async function script(path: string, text: string) {
  await writeFile(join(folder, path), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return join(folder, path);
}

/** Stands in for the project's release page. */
async function releases({ damaged = false } = {}) {
  await script('otelcol-contrib', 'echo downloaded');
  const archive = execFileSync('tar', ['-czf', '-', 'otelcol-contrib'], { cwd: folder });
  const checksum = createHash('sha256').update(archive).digest('hex');
  const server = createServer(({ url = '' }, response) => {
    if (!url.startsWith(`/v${COLLECTOR_VERSION}/otelcol-contrib_${COLLECTOR_VERSION}_`))
      response.writeHead(404).end();
    else response.end(url.endsWith('.sha256') ? `${checksum}\n` : archive.subarray(damaged ? 1 : 0));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

const cacheContents = async () => readdir(dirname(await cachedPath()));
const outputOf = (path: string) => execFileSync(path, { encoding: 'utf8' }).trim();

test('the manifest names the pinned version throughout', async () => {
  const versions = (await readFile(manifestPath(), 'utf8')).match(/\b0\.\d+\.\d+$|(?<= v)0\.\d+\.\d+$/gm);

  expect(new Set(versions)).toEqual(new Set([COLLECTOR_VERSION]));
});

// Elsewhere the cache folder cannot be moved, and these would use the real one.
describe.runIf(process.platform === 'linux')('on a machine without a collector', () => {
  test('without Go the release is downloaded, and two installs at once leave one binary', async () => {
    const url = await releases();
    expect(await findCollector()).toBeUndefined();

    const [first, second] = await Promise.all([installCollector(QUIET, url), installCollector(QUIET, url)]);

    expect(outputOf(first)).toBe('downloaded');
    expect([second, await findCollector(), await installCollector(QUIET, NO_SERVER)]).toEqual([
      first,
      first,
      first,
    ]);
    expect(await cacheContents()).toHaveLength(1);
  });

  test('a download that does not match its checksum is not installed', async () => {
    await expect(installCollector(QUIET, await releases({ damaged: true }))).rejects.toThrow('checksum');

    expect(await cacheContents()).toEqual([]);
  });

  test('a failed download says what to do instead', async () => {
    await expect(installCollector(QUIET, `${await releases()}/gone`)).rejects.toThrow(
      /HTTP 404.*Install Go.*OUTFALL_COLLECTOR/,
    );
  });

  test('with Go it is built', async () => {
    await script(
      'bin/go',
      `mkdir build; printf '#!/bin/sh\\necho built' >build/otelcol-outfall; chmod +x build/*`,
    );

    expect(outputOf(await installCollector(QUIET, NO_SERVER))).toBe('built');
  });

  test('a Go that cannot build it is reported, and the release is downloaded', async () => {
    await script('bin/go', 'echo go.mod requires a newer Go >&2; exit 1');
    const lines: string[] = [];

    const path = await installCollector({ progress: (line) => lines.push(line) }, await releases());

    expect(outputOf(path)).toBe('downloaded');
    expect(lines.join('\n')).toContain('requires a newer Go');
  });

  test("an abort ends Go's own children too, and leaves nothing in the cache", async () => {
    await script('bin/go', `sleep 600 & echo $! >${folder}/pid; wait`);
    const abort = new AbortController();
    const installing = installCollector({ ...QUIET, signal: abort.signal }, NO_SERVER);
    const pid = await vi.waitUntil(() => readFile(join(folder, 'pid'), 'utf8').then(Number, () => 0), 30_000);

    abort.abort();

    await expect(installing).rejects.toMatchObject({ name: 'AbortError' });
    // A process that has ended but is not yet reaped has an empty command line.
    await expect.poll(() => readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')).toBe('');
    expect(await cacheContents()).toEqual([]);
  });

  test('the configured collector comes first, then the cache, then PATH', async () => {
    const onPath = await script('bin/otelcol-contrib', `echo otelcol-contrib version ${COLLECTOR_VERSION}`);
    expect(await findCollector()).toBe(onPath);

    const cached = await installCollector(QUIET, await releases());
    expect(await findCollector()).toBe(cached);

    vi.stubEnv('OUTFALL_COLLECTOR', await script('mine', ''));
    expect(await findCollector()).toBe(join(folder, 'mine'));
    expect(await findCollector(join(folder, 'missing'))).toBeUndefined();
  });

  test('an old collector on PATH is passed over', async () => {
    await script('bin/otelcol-contrib', 'echo otelcol-contrib version 0.99.0');

    expect(await findCollector()).toBeUndefined();
  });
});
