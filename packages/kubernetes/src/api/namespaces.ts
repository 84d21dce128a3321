import type { Cluster } from './cluster.ts';
import { hasStatus, ignoring } from './kubernetes-error.ts';

/**
 * Answers with nothing if the namespace does not exist, yet or any more. Outfall's role binding comes and goes
 * with the namespace, so that looks like a refusal until the namespace itself is asked for.
 */
export async function ifNamespaceExists<T>(
  { core, call }: Cluster,
  name: string,
  work: () => Promise<T>,
): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error;
    const namespace = await call(`read the namespace ${name}`, (options) =>
      core.readNamespace({ name }, options),
    ).catch(ignoring(404));
    if (namespace?.status?.phase === 'Active') throw error;
    return undefined;
  }
}
