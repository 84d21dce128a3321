import { freePort } from '@outfall/testkit/free-port';
import { type OutfallProcess, spawnOutfall } from '@outfall/testkit/outfall-process';

export interface ServeCommand {
  readonly bin: string;
  readonly env: Readonly<Record<string, string>>;
  /** By default, every service. */
  readonly services?: readonly string[];
}

/** One `outfall serve`, which keeps its name and its port from one life to the next. */
export class Replica {
  readonly name: string;
  readonly command: ServeCommand;
  readonly port: number;
  readonly #lives: OutfallProcess[] = [];
  /** How often it ended although nobody killed it. */
  crashes = 0;

  private constructor(name: string, command: ServeCommand, port: number) {
    this.name = name;
    this.command = command;
    this.port = port;
  }

  static async start(name: string, command: ServeCommand): Promise<Replica> {
    const replica = new Replica(name, command, await freePort());
    await replica.start();
    return replica;
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  async start(): Promise<void> {
    const { bin, env, services } = this.command;
    this.#lives.push(await spawnOutfall(bin, { ...env, OUTFALL_PORT: `${this.port}` }, services));
  }

  async kill(): Promise<void> {
    if ((await this.#lives.at(-1)?.stop('SIGKILL')) !== null) this.crashes += 1;
  }

  signal(signal: 'SIGSTOP' | 'SIGCONT'): void {
    try {
      process.kill((this.#lives.at(-1) as OutfallProcess).pid, signal);
    } catch (cause) {
      throw new Error(`${this.name} has ended, although no fault killed it.`, { cause });
    }
  }

  output(): string {
    return this.#lives.map((life) => life.output()).join('');
  }
}
