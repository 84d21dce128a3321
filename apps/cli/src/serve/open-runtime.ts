import { type Cluster, connectCluster, kubernetesRuntime } from '@outfall/kubernetes';
import { type DeliveryReader, filesRuntime, processRuntime, type Runtime } from '@outfall/runtime';
import { SettingError, type Settings } from '@outfall/service-host';
import type { Logger } from 'pino';

export async function openRuntime(settings: Settings, logger: Logger): Promise<Runtime & DeliveryReader> {
  if (settings.runtime === 'files') return filesRuntime(settings);
  if (settings.runtime === 'process') return processRuntime({ ...settings, logger });
  return kubernetesRuntime(await openCluster(settings));
}

export function openCluster(settings: Settings): Promise<Cluster> {
  return connectCluster(settings.kubeconfig).catch(({ code }: NodeJS.ErrnoException) => {
    // A parser's message would quote the file, which holds credentials.
    throw new SettingError(
      `KUBECONFIG must name one kubeconfig file with a current context (${code ?? 'not valid'}).`,
    );
  });
}
