import { type Controller, titleOf } from './api/controllers.ts';

/** Why it must not be scaled to zero, if that would make Kubernetes delete its data. */
export function threatToVolumes(controller: Controller): string | undefined {
  if (controller.kind !== 'StatefulSet' || !controller.spec?.replicas) return undefined;
  const { persistentVolumeClaimRetentionPolicy: policy, volumeClaimTemplates = [] } = controller.spec;
  if (policy?.whenScaled !== 'Delete' || volumeClaimTemplates.length === 0) return undefined;
  return `Scaling ${titleOf(controller)} to zero would delete its volumes. The platform must set persistentVolumeClaimRetentionPolicy.whenScaled to Retain.`;
}
