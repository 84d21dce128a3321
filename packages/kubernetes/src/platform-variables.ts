import type { V1Container, V1EnvFromSource } from '@kubernetes/client-node';
import type { Cluster } from './api/cluster.ts';
import { ignoring } from './api/kubernetes-error.ts';
import { platformEnv } from './template.ts';

type PlatformVariables = { readonly names: ReadonlySet<string> } | { readonly missing: string };

/**
 * The variables that the platform gives the application. An `env` entry would override one from `envFrom`, so
 * those sources are read too, and one that has yet to be created leaves the answer open.
 */
export async function readPlatformVariables(
  cluster: Cluster,
  namespace: string,
  application: V1Container,
): Promise<PlatformVariables> {
  const names = new Set(platformEnv(application));
  for (const source of application.envFrom ?? []) {
    const { name = '', optional } = source.configMapRef ?? source.secretRef ?? {};
    const keys = await readKeys(cluster, source, { namespace, name });
    if (!keys && !optional) return { missing: `${source.configMapRef ? 'ConfigMap' : 'Secret'} ${name}` };
    for (const key of keys ?? []) names.add((source.prefix ?? '') + key);
  }
  return { names };
}

async function readKeys(
  { core, call }: Cluster,
  { configMapRef }: V1EnvFromSource,
  object: { namespace: string; name: string },
): Promise<string[] | undefined> {
  const found = await call<{ data?: object }>(`read ${object.name} in ${object.namespace}`, (options) =>
    configMapRef ? core.readNamespacedConfigMap(object, options) : core.readNamespacedSecret(object, options),
  ).catch(ignoring(404));
  return found && Object.keys(found.data ?? {});
}
