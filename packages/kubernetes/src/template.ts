import { createHash } from 'node:crypto';
import type { V1Container, V1EnvVar, V1PodSpec, V1PodTemplateSpec } from '@kubernetes/client-node';
import type { Controller } from './api/controllers.ts';
import {
  CONTAINER_ANNOTATION,
  isRevisionSecret,
  REQUEST_ANNOTATION,
  REVISION_ANNOTATION,
  SIDECAR,
  WORKLOAD_LABEL,
} from './names.ts';

export function templateOf({ spec }: Controller): V1PodTemplateSpec {
  return spec?.template ?? {};
}

/** Absent if the annotation names a container that is not there. */
export function applicationOf(controller: Controller): V1Container | undefined {
  const { metadata, spec } = templateOf(controller);
  const name =
    controller.metadata?.annotations?.[CONTAINER_ANNOTATION] ?? metadata?.annotations?.[CONTAINER_ANNOTATION];
  return spec?.containers.find((container) => name === undefined || container.name === name);
}

export function isFromRevision({ valueFrom }: V1EnvVar): boolean {
  return isRevisionSecret(valueFrom?.secretKeyRef?.name);
}

export function platformEnv({ env = [] }: V1Container): string[] {
  return env.filter((variable) => !isFromRevision(variable)).map(({ name }) => name);
}

export function namesRevision({ spec }: V1PodTemplateSpec): boolean {
  return secretsNeededBy(spec).some(isRevisionSecret);
}

/** The Secrets that a pod cannot start without. */
export function secretsNeededBy({ volumes = [], containers }: V1PodSpec = { containers: [] }): string[] {
  return [
    ...volumes.map(({ secret }) => secret?.secretName),
    ...containers.flatMap(({ env = [] }) => env.map(({ valueFrom }) => valueFrom?.secretKeyRef?.name)),
  ].filter((name) => name !== undefined);
}

/**
 * The same for a template as it is applied and as it is stored. It leaves out the sidecar's image and resources,
 * which admission policies commonly rewrite: undoing that would be a fight without end.
 */
export function digestOfOurs({ metadata, spec }: V1PodTemplateSpec): string {
  const sidecar = spec?.initContainers?.find(({ name }) => name === SIDECAR);
  const variables = (spec?.containers ?? []).flatMap((container) =>
    (container.env ?? [])
      .filter(isFromRevision)
      .map(({ name, valueFrom }) =>
        [container.name, name, valueFrom?.secretKeyRef?.name, valueFrom?.secretKeyRef?.key].join(),
      ),
  );
  return digest(
    metadata?.labels?.[WORKLOAD_LABEL],
    metadata?.annotations?.[REVISION_ANNOTATION],
    metadata?.annotations?.[REQUEST_ANNOTATION],
    [sidecar?.restartPolicy, sidecar?.args],
    spec?.volumes?.find(({ name }) => name === SIDECAR)?.secret?.secretName,
    variables.sort(),
  );
}

/** Changes when the platform changes which variables it sets. */
export function digestOfTheirs(application: V1Container): string {
  const sources = (application.envFrom ?? []).map(({ prefix, configMapRef, secretRef }) => [
    prefix,
    configMapRef?.name,
    secretRef?.name,
  ]);
  return digest(application.name, platformEnv(application).sort(), sources);
}

/** Of names alone, so it needs no key. */
function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}
