import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import { createProgram } from '@outfall/cli';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { scratchFolder } from '@outfall/testkit/server-process';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../scripts/bundle.ts';
import { referencePages } from '../scripts/reference/pages.ts';
import { copyOfTree, ENV, lendModules, run } from './fixtures/fresh-clone.ts';
import { eventually, Outfall } from './fixtures/outfall.ts';

const pagesIn = (folder, options) =>
  readdirSync(join(ROOT, folder), options)
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));
const MANUAL = pagesIn('docs', { recursive: true });
const PAGES = [...pagesIn('.'), ...MANUAL];

const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');
const proseOf = (page) => textOf(page).replace(/^```.*?^```/gms, '');
const scriptsIn = (page) => [...textOf(page).matchAll(/^```sh\n(.*?)^```/gms)].map(([, script]) => script);

function linksIn(page) {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
    target: path ? normalize(join(dirname(page), path)) : page,
    anchor,
  }));
}

function anchorsIn(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function isKnown(line) {
  const words = line.split(/\s+/);
  let command = createProgram('1');
  while (command?.commands.length > 0 && /^[a-z]/.test(words[0] ?? '')) {
    const name = words.shift();
    command = command.commands.find((child) => child.name() === name);
  }
  const flags = words.filter((word) => /^--[a-z-]+$/.test(word) && word !== '--help');
  return command && flags.every((flag) => command.options.some(({ long }) => long === flag));
}

test('the reference is what "npm run docs" writes', async () => {
  const outfall = await Outfall.start({ groups: [['api']] });
  onTestFinished(() => outfall.stop('SIGKILL'));

  for (const [path, text] of await referencePages(outfall.url)) {
    expect(readFileSync(path, 'utf8'), `${path} is stale. Run "npm run docs".`).toBe(text);
  }
});

test('the README leads to every page of the manual', () => {
  const linked = linksIn('README.md').map(({ target }) => target);

  expect(MANUAL.filter((page) => !linked.includes(page))).toEqual([]);
});

test.each(PAGES)('%s names only pages, headings, files, commands and scripts that exist', (page) => {
  const text = textOf(page).replaceAll('\\\n', '');
  const found = (pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
  const isMissing = (path) => !existsSync(join(ROOT, path));
  const { scripts } = JSON.parse(textOf('package.json'));

  expect([
    ...linksIn(page).filter(
      ({ target, anchor }) => isMissing(target) || (anchor && !anchorsIn(target).includes(anchor)),
    ),
    ...found(
      /`((?:apps|bench|deploy|docs|examples|packages|scripts|services|tests|\.ci)\/[\w./-]+)`/g,
    ).filter(isMissing),
    ...found(/(?:^|`|npx |\| )outfall ([a-z][^`#|>\n]*)/gm).filter((line) => !isKnown(line)),
    ...found(/npm run ([\w:-]+)/g).filter((name) => !(name in scripts)),
  ]).toEqual([]);
});

test.skipIf(!available('collector'))(
  "the README's commands work on a fresh clone that borrows its dependencies",
  { timeout: 300_000 },
  async () => {
    const [start, ...rest] = scriptsIn('README.md');
    const [cwd, home, sink] = await Promise.all([copyOfTree(), scratchFolder('home'), startOtlpSink()]);
    onTestFinished(sink.close);
    await lendModules(cwd);
    await run(cwd, ['npm', 'pkg', 'set', 'scripts.setup=true']);
    const env = { XDG_DATA_HOME: home, XDG_CONFIG_HOME: home, OUTFALL_DATA_DIR: home, OUTFALL_PORT: '0' };

    // In a group of its own, as in a terminal, so that Ctrl-C reaches the server below npm.
    const server = spawn('sh', ['-ec', start], { cwd, env: { ...ENV, ...env }, detached: true });
    const closed = once(server, 'close');
    onTestFinished(async () => {
      if (server.exitCode === null) process.kill(-server.pid, 'SIGINT');
      await closed;
    });
    let output = '';
    for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (output += text));
    await Promise.race([closed, eventually(() => expect(output).toContain('Outfall is ready'), 200_000)]);
    expect(output).toContain('Outfall is ready');

    // The backend has to be a server of this test's own.
    const script = rest.join('').replace('http://127.0.0.1:4318', sink.url);
    const printed = await run(cwd, ['sh', '-ec', script], env);

    expect(printed).toMatch(/http:\/\/127\.0\.0\.1:\d+.*secrets\.changed.*restart\.completed/s);
  },
);
