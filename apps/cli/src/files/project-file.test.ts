import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findProject } from './project-file.ts';

function folderWith(files) {
  const root = mkdtempSync(join(tmpdir(), 'outfall-project-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

const entry = (name, table = 'pixeltable') => `[[${table}.database]]\nname = '${name}'\n`;

test('each hosted database is given with its settings', () => {
  const settings =
    "db_exporter_otlp_endpoint = 'https://otlp.example.com'\ndb_exporter_otlp_protocol = 'grpc'\ncpu = 2\n";
  const text = `\ufeff${entry('local')}${entry('pxt://Acme:Orders')}${settings}${entry('pxt://acme:users')}`;
  const root = folderWith({ 'pixeltable.toml': text.replaceAll('\n', '\r\n') });
  expect(findProject(root)).toStrictEqual({
    path: join(root, 'pixeltable.toml'),
    databases: [
      { uri: 'pxt://acme:orders', endpoint: 'https://otlp.example.com', protocol: 'grpc' },
      { uri: 'pxt://acme:users' },
    ],
  });
});

test('the nearest project wins, and pixeltable.toml within a folder', () => {
  const root = folderWith({
    'pixeltable.toml': entry('pxt://acme:first'),
    'pyproject.toml': entry('pxt://acme:second', 'tool.pixeltable'),
    'app/pyproject.toml': entry('pxt://acme:app', 'tool.pixeltable'),
    'library/pyproject.toml': '[tool.ruff]\nline-length = 100\n',
  });
  expect(findProject(join(root, 'app')).databases).toEqual([{ uri: 'pxt://acme:app' }]);
  expect(findProject(join(root, 'library')).databases).toEqual([{ uri: 'pxt://acme:first' }]);
});

test('single brackets mean the same, and an empty file is a project without databases', () => {
  const databases = (text) => findProject(folderWith({ 'pixeltable.toml': text })).databases;
  expect(databases("[pixeltable.database]\nname = 'pxt://acme:orders'")).toEqual([
    { uri: 'pxt://acme:orders' },
  ]);
  expect(databases('')).toEqual([]);
});

test('a folder outside any project has none', () => {
  expect(findProject(folderWith({}))).toBeUndefined();
});

test.each([
  ["api_key = 's3cret'\nname = pxt", 'pixeltable.toml, line 2'],
  [`${entry('pxt://a:b')}db_exporter_otlp_endpoint = 4317`, 'db_exporter_otlp_endpoint must be text'],
  [entry('acme:orders'), 'as pxt://ORG:DB'],
  [entry('pxt://acme'), 'as pxt://ORG:DB'],
  [entry('pxt://a:b') + entry('pxt://A:b'), 'two entries for pxt://a:b'],
])('%j is refused', (text, cause) => {
  const root = folderWith({ 'pixeltable.toml': text });
  expect(() => findProject(root)).toThrow(cause);
  expect(() => findProject(root)).not.toThrow('s3cret');
});
