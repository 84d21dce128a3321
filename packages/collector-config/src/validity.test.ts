import { Refusal } from '@outfall/domain';
import { createCertificates } from '@outfall/testkit/certificates';
import { validateCollectorConfig } from '@outfall/testkit/collector';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { available } from '@outfall/testkit/parts';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  MASKING_VARIABLES,
  POD_NAME_VARIABLE,
  POD_NAMESPACE_VARIABLE,
  renderCollectorConfig,
} from './index.ts';

const { authority, client } = await createCertificates();
const POD = { ...MASKING_VARIABLES, [POD_NAME_VARIABLE]: 'orders-0', [POD_NAMESPACE_VARIABLE]: 'acme' };

const oneOf = fc.constantFrom;
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(''));

/** Text that means something to YAML, to the collector's expansion, or to a URL parser. */
const awkward = fc.string({
  maxLength: 4,
  unit: fc.oneof(
    oneOf(
      '$',
      '$$',
      '\ufffe',
      '\uffff',
      '${',
      '}',
      '$&',
      '::',
      ': ',
      ' #',
      '"',
      "'",
      '\\',
      '~',
      'null',
      '0x1F',
      '1e3',
      '..',
      '%',
      '%2F',
      '*',
    ),
    oneOf('é', '🙂', '\u00a0', '\u0085', '\u2028', '\u2029', '\u007f'),
    fc.string({ unit: 'binary', maxLength: 2 }),
  ),
});

const endpoint = joined(
  oneOf('https://', 'https://', 'http://', 'HTTPS://', ''),
  oneOf(
    'otlp.example.com',
    'a_b.example.',
    'bücher.example',
    '203.0.113.7',
    '[2001:db8::1]',
    'otlp.datadoghq.com',
    'otlp.nr-data.net',
    'unix',
    'http',
    'https',
    'x',
    '-',
  ),
  oneOf('', '', ':443', ':4317', ':65535', ':080'),
  fc.oneof(oneOf('', '/'), oneOf('', '/otlp'), joined(oneOf('/'), awkward)),
);
const header = joined(
  oneOf('Authorization', 'x-key', 'X_Key.1', 'key-bin', 'user-agent', '1', 'null', '~', '$a', 'a|b'),
  oneOf('=v', '='),
  awkward.map(encodeURIComponent),
);
const headers = fc.array(header, { maxLength: 3 }).map((pairs) => pairs.join(','));
const protocol = oneOf('grpc', 'GRPC', 'http/protobuf', 'http/json', '');

const SETTINGS = {
  EXPORTER_OTLP_ENDPOINT: endpoint,
  EXPORTER_OTLP_HEADERS: headers,
  EXPORTER_OTLP_PROTOCOL: protocol,
  TRACES_SAMPLER_ARG: fc.oneof(
    oneOf('0', '1', '25%', '0,07', '1e-9', '0.9999999999999999', '5e-324', ''),
    fc.double({ min: 0, max: 1 }).map(String),
  ),
  EXPORTER_OTLP_TRACES_ENDPOINT: endpoint,
  EXPORTER_OTLP_METRICS_ENDPOINT: endpoint,
  EXPORTER_OTLP_LOGS_HEADERS: headers,
  EXPORTER_OTLP_METRICS_PROTOCOL: protocol,
  EXPORTER_OTLP_COMPRESSION: oneOf('gzip', 'none', ''),
  EXPORTER_OTLP_TIMEOUT: oneOf('0', '100', '1.5s', '2147483647', ''),
  EXPORTER_OTLP_INSECURE: oneOf('true', 'False', ''),
  EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE: oneOf('delta', 'LowMemory', 'cumulative', ''),
  EXPORTER_OTLP_CERTIFICATE: oneOf(authority, authority + client.cert, authority.replaceAll('\n', '\\n'), ''),
};
const IDENTITY = { EXPORTER_OTLP_CLIENT_CERTIFICATE: client.cert, EXPORTER_OTLP_CLIENT_KEY: client.key };

function accepts(keys: Record<string, string>) {
  try {
    return Boolean(collectorInputs(keys));
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

/** The keys that stay when a user tries them one by one, and the API refuses some. */
const backendKeys = fc
  .tuple(
    oneOf('', '__A', '__b_2', '__1', '___', '__NULL', `__${'Z'.repeat(32)}`, '__CLOUDWATCH'),
    fc.record(SETTINGS, { requiredKeys: ['EXPORTER_OTLP_ENDPOINT'] }),
    fc.boolean(),
  )
  .map(([suffix, settings, withIdentity]) => {
    const named = (entries: [string, string][]) =>
      Object.fromEntries(entries.map(([key, value]) => [`OTEL_${key}${suffix}`, value]));
    // The protocol first, since an endpoint without a scheme depends on it.
    const singly = Object.entries(settings).sort(
      ([a], [b]) => Number(b.endsWith('PROTOCOL')) - Number(a.endsWith('PROTOCOL')),
    );
    const saves = [
      ...singly.map((entry) => named([entry])),
      withIdentity ? named(Object.entries(IDENTITY)) : {},
    ];
    const keys = {};
    for (const save of saves) if (accepts({ ...keys, ...save })) Object.assign(keys, save);
    return { suffix, keys };
  });

const scopeKeys = fc
  .uniqueArray(backendKeys, { selector: ({ suffix }) => suffix, maxLength: 8, size: 'max' })
  .map((backends) => Object.assign({}, ...backends.map(({ keys }) => keys)))
  .filter(accepts);

const surroundings = fc.record({
  host: oneOf('local', 'kubernetes'),
  applicationScope: oneOf('pixeltable', 'my "app" \\ $1'),
  builtin: oneOf(
    { kind: 'none' },
    { kind: 'files', directory: '/tmp/outfall $never created' },
    {
      kind: 'cloudwatch',
      region: 'eu-west-1',
      logGroup: '/outfall/orders',
      logStream: 'logs',
      spanStream: 'spans',
    },
  ),
});

describe.skipIf(!available('collector'))("the collector's validate", () => {
  test('accepts the config of whatever a save accepts', { timeout: 240_000 }, async () => {
    const exporterTypes = new Set<string>();

    await fc.assert(
      fc.property(scopeKeys, surroundings, async (keys, overrides) => {
        const config = JSON.parse(renderCollectorConfig(collectorInputs(keys, overrides)));
        for (const id of Object.keys(config.exporters)) exporterTypes.add(id.split('/')[0]);
        await validateCollectorConfig(config, POD);
      }),
      { seed: 20_270_104, numRuns: 100 },
    );

    expect(exporterTypes).toEqual(new Set(['otlp_http', 'otlp_grpc', 'file', 'nop']));
  });

  test('refuses a config that is wrong', async () => {
    const config = JSON.parse(renderCollectorConfig(collectorInputs({})));

    await expect(validateCollectorConfig({ ...config, processors: {} })).rejects.toThrow('not configured');
  });
});
