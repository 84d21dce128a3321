import { randomInt } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { V1Container, V1EnvVar, V1Pod, V1Secret } from '@kubernetes/client-node';
import { findCollector } from '@outfall/collector-binary';
import type { KubernetesAdmin } from './kubernetes-admin.ts';
import { scratchFolder, serverProcess } from './server-process.ts';

type Environment = Record<string, string>;

/** What a kubelet would start a pod with, read from the pod's spec and Secrets. It fails if one is missing. */
export interface PodInputs {
  /** By container name. */
  readonly env: Readonly<Record<string, Environment>>;
  /** By volume name, then by path. */
  readonly files: Readonly<Record<string, Environment>>;
}

export interface RunningSidecar {
  readonly address: string;
  log(): Promise<string>;
  stop(): Promise<void>;
}

export async function readPodInputs(admin: KubernetesAdmin, { metadata, spec }: V1Pod): Promise<PodInputs> {
  const secrets = new Map<string, V1Secret>();

  async function read(name = '', key = ''): Promise<string> {
    const reference = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name, namespace: metadata?.namespace },
    };
    const secret = secrets.get(name) ?? (await admin.get<V1Secret>(reference));
    secrets.set(name, secret);
    const value = secret.data?.[key];
    if (value === undefined) throw new Error(`Secret ${name} has no key ${key}.`);
    return Buffer.from(value, 'base64').toString();
  }

  async function variable({ value = '', valueFrom }: V1EnvVar): Promise<string> {
    if (valueFrom?.secretKeyRef) return read(valueFrom.secretKeyRef.name, valueFrom.secretKeyRef.key);
    const fields = { 'metadata.name': metadata?.name, 'metadata.namespace': metadata?.namespace };
    return fields[valueFrom?.fieldRef?.fieldPath as keyof typeof fields] ?? value;
  }

  const env: Record<string, Environment> = {};
  for (const { name, env: entries = [] } of [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]) {
    env[name] = {};
    for (const entry of entries) env[name][entry.name] = await variable(entry);
  }
  const files: Record<string, Environment> = {};
  for (const { name, secret } of spec?.volumes ?? []) {
    files[name] = {};
    for (const { key, path } of secret?.items ?? []) files[name][path] = await read(secret?.secretName, key);
  }
  return { env, files };
}

/** In place of a network namespace, each pod's collector gets a loopback address of its own. */
export function inPodNetwork(text: string, address: string): string {
  return text.replaceAll(/127\.0\.0\.1(?=:431[78]\b)|0\.0\.0\.0/g, address);
}

/** Runs the real collector with the container's arguments, variables and mounts, until its startup probe passes. */
export async function startSidecar(
  container: V1Container,
  { env, files }: PodInputs,
): Promise<RunningSidecar> {
  const root = await scratchFolder('pod');
  const address = `127.${randomInt(1, 255)}.${randomInt(256)}.${randomInt(1, 255)}`;
  let args = container.args ?? [];
  for (const { name, mountPath } of container.volumeMounts ?? []) {
    await mkdir(join(root, mountPath), { recursive: true });
    for (const [path, text] of Object.entries(files[name] ?? {})) {
      await writeFile(join(root, mountPath, path), inPodNetwork(text, address));
    }
    args = args.map((arg) => arg.replace(mountPath, join(root, mountPath)));
  }

  const { port, path } = container.startupProbe?.httpGet ?? {};
  const collector = serverProcess({
    command: ['/bin/sh', '-c', 'exec "$@" 2>log', 'sh', `${await findCollector()}`, ...args],
    options: { cwd: root, env: env[container.name] },
    signals: { stop: 'SIGKILL', crash: 'SIGKILL' },
    ready: () =>
      fetch(`http://${address}:${port}${path}`).then(
        ({ ok }) => ok,
        () => false,
      ),
  });
  await collector.start();
  return { address, log: () => readFile(join(root, 'log'), 'utf8'), stop: collector.stop };
}
