import { resolve } from 'node:path';
import type { BuiltinSettings } from '@outfall/builtin-backend';
import type { BusSettings } from '@outfall/bus';
import { COLLECTOR_IMAGE } from '@outfall/collector-binary';
import { defaultDataDir } from '@outfall/disk';
import type { AllowList, Caps, Secret } from '@outfall/domain';
import { Environment, SettingError } from './environment.ts';
import * as format from './formats.ts';

export interface Settings {
  readonly host: string;
  readonly port: number;
  readonly logLevel: 'debug' | 'info' | 'warn' | 'error';
  readonly dataDir: string;
  /** Absent for the embedded database. */
  readonly databaseUrl?: Secret;
  readonly kafka?: BusSettings;
  readonly masterKey?: Secret;
  /** Needed from a change of the master key until `key rotate` has run. */
  readonly previousMasterKey?: Secret;
  readonly operatorToken?: Secret;
  readonly runtime: 'process' | 'files' | 'kubernetes';
  /** Absent inside a cluster, where the pod's service account is used. */
  readonly kubeconfig?: string;
  readonly collectorImage: string;
  readonly collector?: string;
  readonly maxCollectors: number;
  readonly builtin: BuiltinSettings;
  readonly applicationScope: string;
  readonly debounceMs: number;
  readonly restartDeadlineMs: number;
  readonly restartCaps: Caps;
  readonly egressAllow: AllowList;
  readonly requestsPerSecond: number;
}

/** Throws a `SettingError` that names the first bad setting and the cause. */
export function readSettings(variables: NodeJS.ProcessEnv): Settings {
  return settingsFrom(new Environment(variables));
}

export function settingsFrom(env: Environment): Settings {
  const { text, oneOf, wholeNumber } = format;
  const dataDir = resolve(env.read('OUTFALL_DATA_DIR', text.default(defaultDataDir())));
  const runtime = env.read('OUTFALL_RUNTIME', oneOf(['process', 'files', 'kubernetes']).default('process'));
  const image = text.regex(/^[a-z0-9][\w.:/@-]*$/i, `must name an image, such as ${COLLECTOR_IMAGE}`);
  const settings: Settings = {
    host: env.read('OUTFALL_HOST', text.default('127.0.0.1')),
    port: env.read('OUTFALL_PORT', wholeNumber(0, 65_535).default(4680)),
    logLevel: env.read('OUTFALL_LOG_LEVEL', oneOf(['debug', 'info', 'warn', 'error']).default('info')),
    dataDir,
    databaseUrl: env.secret('OUTFALL_DATABASE_URL', format.databaseUrl),
    kafka: readKafka(env),
    masterKey: env.secret('OUTFALL_MASTER_KEY', format.masterKey),
    previousMasterKey: env.secret('OUTFALL_PREVIOUS_MASTER_KEY', format.masterKey),
    operatorToken: env.secret('OUTFALL_OPERATOR_TOKEN', format.operatorToken),
    runtime,
    kubeconfig: runtime === 'kubernetes' ? readKubeconfig(env) : undefined,
    collectorImage: env.read('OUTFALL_COLLECTOR_IMAGE', image.default(COLLECTOR_IMAGE)),
    collector: env.read('OUTFALL_COLLECTOR', text.optional()),
    maxCollectors: env.read('OUTFALL_MAX_COLLECTORS', wholeNumber(1, 2000).default(50)),
    builtin: readBuiltin(env, dataDir, runtime),
    applicationScope: env.read('OUTFALL_APPLICATION_SCOPE', text.default('pixeltable')),
    debounceMs: env.read('OUTFALL_DEBOUNCE_MS', wholeNumber(0, 3_600_000).default(2000)),
    restartDeadlineMs: env.read('OUTFALL_RESTART_DEADLINE_MS', wholeNumber(100, 86_400_000).default(600_000)),
    restartCaps: {
      fleet: env.read('OUTFALL_MAX_RESTARTS', wholeNumber(1, 1000).default(50)),
      organization: env.read('OUTFALL_MAX_RESTARTS_PER_ORG', wholeNumber(1, 1000).default(10)),
    },
    egressAllow: env.read('OUTFALL_EGRESS_ALLOW', format.allowList),
    requestsPerSecond: env.read('OUTFALL_RATE_LIMIT', wholeNumber(1, 1_000_000).default(200)),
  };
  env.refuseNearMisses();
  return settings;
}

/** Never `~/.kube/config` unasked: its current context may be any cluster. */
function readKubeconfig(env: Environment): string | undefined {
  const path = env.read('KUBECONFIG', format.text.optional());
  if (path || env.read('KUBERNETES_SERVICE_HOST', format.text.optional())) return path;
  throw new SettingError('KUBECONFIG must be set to use the kubernetes runtime from outside a cluster.');
}

function readBuiltin(env: Environment, dataDir: string, runtime: Settings['runtime']): BuiltinSettings {
  const kind = env.read('OUTFALL_BUILTIN', format.oneOf(['files', 'cloudwatch', 'none']).default('files'));
  if (kind === 'files' && runtime === 'kubernetes') {
    throw new SettingError(
      "OUTFALL_BUILTIN must be cloudwatch or none on Kubernetes, where pods cannot write to Outfall's files.",
    );
  }
  if (kind !== 'cloudwatch') return kind === 'files' ? { kind, dataDir } : { kind };
  const region = format.text.regex(/^[a-z]+(-[a-z]+)+-\d+$/, 'must be an AWS region, such as us-east-1');
  return {
    kind,
    region: env.read('OUTFALL_CLOUDWATCH_REGION', region),
    endpoint: env.read('OUTFALL_CLOUDWATCH_ENDPOINT', format.httpUrl.optional()),
  };
}

function readKafka(env: Environment): BusSettings | undefined {
  const brokers = env.read('OUTFALL_KAFKA_BROKERS', format.brokers.optional());
  if (!brokers) return undefined;
  const prefix = format.text.regex(
    /^[\w.-]{1,100}$/,
    'must be letters, digits, dots, hyphens and underscores',
  );
  const sasl = readKafkaSasl(env);
  return {
    brokers,
    prefix: env.read('OUTFALL_KAFKA_PREFIX', prefix.default('outfall')),
    partitions: env.read('OUTFALL_KAFKA_PARTITIONS', format.wholeNumber(1, 1000).default(6)),
    replicationFactor: env.read('OUTFALL_KAFKA_REPLICATION', format.wholeNumber(1, 9).optional()),
    tls: readKafkaTls(env, sasl !== undefined),
    sasl,
  };
}

function readKafkaTls(env: Environment, hasPassword: boolean): BusSettings['tls'] {
  const ca = env.secret('OUTFALL_KAFKA_TLS_CA', format.pem)?.reveal();
  const cert = env.secret('OUTFALL_KAFKA_TLS_CERT', format.pem)?.reveal();
  const key = env.secret('OUTFALL_KAFKA_TLS_KEY', format.pem);
  if (Boolean(cert) !== Boolean(key)) {
    throw new SettingError('OUTFALL_KAFKA_TLS_CERT and OUTFALL_KAFKA_TLS_KEY go together. Set both.');
  }
  return env.read('OUTFALL_KAFKA_TLS', format.flag.default(hasPassword || Boolean(ca ?? cert)))
    ? { ca, cert, key }
    : undefined;
}

function readKafkaSasl(env: Environment): BusSettings['sasl'] {
  const password = env.secret('OUTFALL_KAFKA_SASL_PASSWORD', format.text);
  const username = env.read('OUTFALL_KAFKA_SASL_USERNAME', format.text.optional());
  const mechanisms = format.oneOf(['plain', 'scram-sha-256', 'scram-sha-512']);
  const mechanism = env.read('OUTFALL_KAFKA_SASL_MECHANISM', mechanisms.optional());
  if (mechanism && username && password) return { mechanism, username, password };
  if (!(mechanism ?? username ?? password)) return undefined;
  throw new SettingError(
    'OUTFALL_KAFKA_SASL_MECHANISM, OUTFALL_KAFKA_SASL_USERNAME and OUTFALL_KAFKA_SASL_PASSWORD go together. Set all three.',
  );
}
