import { clientIdentity, type Destination } from './destinations.ts';
import { parseOutline } from './headers.ts';
import { keyOf } from './keys.ts';
import type { Setting, Settings } from './settings.ts';

/** Settings that are valid alone and cannot work together. */
export interface Conflict {
  readonly problem: string;
  /** The settings at odds. One that is missing is undefined. */
  readonly between: readonly (Setting | undefined)[];
  /** Keys whose absence is part of the conflict. */
  readonly missingKeys?: readonly string[];
}

export function findConflicts(
  name: string,
  settings: Settings,
  destinations: readonly Destination[],
): Conflict[] {
  const conflicts = destinations.map((destination) =>
    destination.protocol === 'grpc' ? grpcConflict(destination) : httpConflict(name, destination),
  );
  return [...conflicts, identityConflict(name, settings)].filter((conflict) => conflict !== undefined);
}

function httpConflict(name: string, destination: Destination): Conflict | undefined {
  const { scheme, protocol, from, signal } = destination;
  if (scheme) return undefined;
  const protocolKey = from.protocol?.key ?? keyOf('protocol', name);
  return {
    problem: `${from.endpoint.key} has no scheme, which ${protocol} needs. Add https:// in front, or set ${protocolKey} to grpc.`,
    between: [from.endpoint, from.protocol],
    missingKeys: [protocolKey, keyOf(`${signal}Protocol`, name)],
  };
}

function grpcConflict({ path, from }: Destination): Conflict | undefined {
  if (path !== '') {
    return {
      problem: `${from.endpoint.key} has a path, but ${from.protocol?.key} is grpc, and gRPC takes no path. Remove the path, or use http/protobuf.`,
      between: [from.endpoint, from.protocol],
    };
  }
  const unfit =
    from.headers &&
    parseOutline(from.headers.text).find(({ name, ascii }) => !ascii || !/^[\w.-]+$/.test(name));
  return (
    unfit && {
      problem: `The header ${unfit.name} of ${from.headers?.key} cannot travel over gRPC, which takes letters, digits and "_.-" in a name and ASCII in a value. Change it, or set ${from.protocol?.key} to http/protobuf.`,
      between: [from.headers, from.protocol],
    }
  );
}

function identityConflict(name: string, settings: Settings): Conflict | undefined {
  const { certificate, key } = clientIdentity(settings);
  if (certificate?.text === key?.text) return undefined;
  const keys = [keyOf('clientCertificate', name), keyOf('clientKey', name)];
  return {
    problem:
      certificate && key
        ? `${key.key} is not the key of the first certificate in ${certificate.key}. Set a matching pair.`
        : `${keys.join(' and ')} work only as a pair. Set both, or neither.`,
    between: [settings.clientCertificate, settings.clientKey],
    missingKeys: keys,
  };
}
