import { BUILTIN_BACKEND, SIGNALS, type Signal } from '@outfall/domain';
import { deliverySettings, type Queue } from './delivery.ts';
import { exporterId } from './destination.ts';
import { Expanded } from './expansion.ts';
import type { BuiltinTarget, CollectorInputs } from './inputs.ts';
import type { Component } from './pipeline.ts';

type CloudWatch = Extract<BuiltinTarget, { kind: 'cloudwatch' }>;

const FILE_NAMES: Record<Signal, string> = {
  traces: 'spans.jsonl',
  metrics: 'metrics.jsonl',
  logs: 'logs.jsonl',
};

/** A rotated file is appended to after a restart. It must hold the largest batch, which is one line. */
const ROTATION = { max_megabytes: 32, max_backups: 3 };

/** The cap on logs is 1 MiB, less the 26 bytes that CloudWatch counts for each record of a batch. */
const AWS_INTAKES: Record<Signal, { service: string; maxRequestBytes: number }> = {
  traces: { service: 'xray', maxRequestBytes: 5_000_000 },
  metrics: { service: 'monitoring', maxRequestBytes: 1_000_000 },
  logs: { service: 'logs', maxRequestBytes: 1_000_000 },
};

/**
 * A signer fetches credentials before the collector starts, so trouble with AWS would cost every backend its
 * data. Told of the pod's web identity, it waits for the first export. Unset variables leave it as it was.
 */
const POD_WEB_IDENTITY = {
  arn: new Expanded(`\${env:AWS_ROLE_ARN:-}`),
  web_identity_token_file: new Expanded(`\${env:AWS_WEB_IDENTITY_TOKEN_FILE:-}`),
};

export function builtinExporter(target: BuiltinTarget, signal: Signal, queue: Queue): Component | undefined {
  switch (target.kind) {
    case 'none':
      return undefined;
    case 'files':
      return {
        id: exporterId('file', signal, BUILTIN_BACKEND),
        config: {
          path: `${target.directory}/${FILE_NAMES[signal]}`,
          format: 'json',
          rotation: ROTATION,
          // Without its folder the collector would not start, and every backend would lose its data.
          create_directory: true,
          directory_permissions: '0700',
        },
      };
    case 'cloudwatch':
      return cloudWatchExporter(target, signal, queue);
  }
}

export function builtinExtensions({ builtin, host }: CollectorInputs): Component[] {
  if (builtin.kind !== 'cloudwatch') return [];
  return SIGNALS.map((signal) => ({
    id: signerId(signal),
    config: {
      region: builtin.region,
      service: AWS_INTAKES[signal].service,
      ...(host === 'kubernetes' && { assume_role: POD_WEB_IDENTITY }),
    },
  }));
}

function cloudWatchExporter(target: CloudWatch, signal: Signal, queue: Queue): Component {
  const { service, maxRequestBytes } = AWS_INTAKES[signal];
  const stream = signal === 'traces' ? target.spanStream : target.logStream;
  const domain = target.region.startsWith('cn-') ? 'amazonaws.com.cn' : 'amazonaws.com';
  return {
    id: exporterId('otlp_http', signal, BUILTIN_BACKEND),
    config: {
      endpoint: target.endpoint ?? `https://${service}.${target.region}.${domain}`,
      compression: 'gzip',
      auth: { authenticator: signerId(signal) },
      headers: signal === 'metrics' ? {} : { 'x-aws-log-group': target.logGroup, 'x-aws-log-stream': stream },
      ...deliverySettings({ queue, maxRequestBytes }),
    },
  };
}

function signerId(signal: Signal): string {
  return `sigv4auth/${AWS_INTAKES[signal].service}`;
}
