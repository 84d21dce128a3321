import type { messages, PGlite } from '@electric-sql/pglite';
import { keepingExitCode, openCluster } from './durable-pglite.ts';
import { DISK_FULL } from './outage.ts';

const CRASHED = '57P02';

type Failure = Error & { readonly code?: string; readonly severity?: string };

/** The part of PGlite that its adapter for pg uses. */
type Wire = Pick<PGlite, 'waitReady' | 'execProtocolStream'>;

/**
 * Does for PGlite what the postmaster does for a server. Postgres panics when it cannot write its log, and must
 * then recover from disk. PGlite instead runs the next statement on what is left in memory, and never returns.
 */
export class EmbeddedEngine {
  readonly #folder: string;
  #running: PGlite | Failure;
  #starting: Promise<void> | undefined;

  private constructor(folder: string, pglite: PGlite) {
    this.#folder = folder;
    this.#running = pglite;
  }

  static async open(folder: string): Promise<EmbeddedEngine> {
    return new EmbeddedEngine(folder, await openCluster(folder));
  }

  /** Only a new connection starts Postgres again, so no transaction goes on across a crash. */
  connect(): Wire {
    if (this.#running instanceof Error) this.#starting ??= this.#restart();
    return {
      waitReady: this.#starting ?? Promise.resolve(),
      execProtocolStream: (message, options) => this.#exchange(message, options),
    };
  }

  async close(): Promise<void> {
    await this.#starting;
    const running = this.#running;
    if (!(running instanceof Error)) await keepingExitCode(() => running.close());
  }

  async #exchange(...request: Parameters<Wire['execProtocolStream']>): Promise<messages.BackendMessage[]> {
    const running = this.#running;
    if (running instanceof Error) return [fatal(running)];

    const answers = await running.execProtocolStream(...request);
    const last = answers.find(isLastWord);
    if (!last) return answers;
    this.#running = last;
    // Closing it would write a checkpoint from memory that can no longer be trusted.
    await running.fs?.closeFs();
    return [fatal(last)];
  }

  async #restart(): Promise<void> {
    this.#running = await openCluster(this.#folder).catch((error: Failure) => error);
    this.#starting = undefined;
  }
}

function isLastWord(answer: messages.BackendMessage): answer is messages.DatabaseError {
  return answer instanceof Error && ['FATAL', 'PANIC'].includes((answer as Failure).severity ?? '');
}

/** As a server would put it, so that it counts as an outage and its connection is given up. */
function fatal({ message, code }: Failure): messages.BackendMessage {
  const fields = {
    name: 'error',
    length: 0,
    severity: 'FATAL',
    code: code === DISK_FULL ? code : CRASHED,
  } as const;
  return Object.assign(new Error(message), fields);
}
