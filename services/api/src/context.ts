import type { BuiltinBackend } from '@outfall/builtin-backend';
import type { AllowList, Secret } from '@outfall/domain';
import { Aggregates } from '@outfall/event-store';
import type { Keyring } from '@outfall/keyring';
import type { Renderer } from '@outfall/revision';
import type { DeliveryReader } from '@outfall/runtime';
import type { Host } from '@outfall/service-host';
import { Authenticator } from './access/authenticator.ts';
import { Answers } from './commands/answers.ts';
import { CommandQueue } from './commands/command-queue.ts';
import { Directory } from './commands/directory.ts';
import { Saves } from './commands/saves.ts';
import { Sessions } from './console/sessions.ts';
import { Capacities } from './http/capacities.ts';
import { Rebuilds } from './replay/rebuilds.ts';

export interface ApiOptions {
  readonly keyring: Keyring;
  readonly renderer: Renderer;
  readonly builtin: BuiltinBackend;
  readonly deliveries: DeliveryReader;
  /** Whether collectors listen on this machine, so that their URLs are worth telling. */
  readonly localCollectors: boolean;
  readonly operatorToken: Secret;
  readonly egressAllow: AllowList;
  readonly requestsPerSecond: number;
  /** Where the built console is. */
  readonly consoleFolder: string;
}

/** What the routes work with. */
export interface Api extends Host, ApiOptions {
  readonly capacities: Capacities;
  readonly aggregates: Aggregates;
  readonly directory: Directory;
  readonly queue: CommandQueue;
  readonly answers: Answers;
  readonly saves: Saves;
  readonly rebuilds: Rebuilds;
  readonly authenticator: Authenticator;
  readonly sessions: Sessions;
}

export function createApi(host: Host, options: ApiOptions): Api {
  const { db } = host;
  const aggregates = new Aggregates(host.service);
  const queue = new CommandQueue(host, aggregates);
  return {
    ...host,
    ...options,
    capacities: new Capacities(),
    aggregates,
    directory: new Directory(db, aggregates),
    queue,
    answers: new Answers(db, options.keyring, (command) => queue.submit(command)),
    saves: new Saves(db, options.keyring),
    rebuilds: new Rebuilds(host),
    sessions: new Sessions(db, options.keyring),
    authenticator: new Authenticator(db, aggregates, options.operatorToken),
  };
}
