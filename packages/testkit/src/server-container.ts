import { setTimeout as sleep } from 'node:timers/promises';
import { getContainerRuntimeClient, type StartedTestContainer } from 'testcontainers';
import type { Restartable } from './server-process.ts';

const START_ATTEMPTS = 600;

/**
 * Goes to the engine itself, because a container that Testcontainers stopped cannot be stopped twice.
 * Its ports must be bound to fixed ones to survive a restart. Testcontainers removes it after the run.
 */
export async function serverContainer(
  started: StartedTestContainer,
  ready: () => Promise<boolean>,
): Promise<Restartable> {
  const container = (await getContainerRuntimeClient()).container.getById(started.getId());
  const running = async (): Promise<boolean> => (await container.inspect()).State.Running;

  return {
    async start(): Promise<void> {
      if (!(await running())) await container.start();
      for (let attempt = 1; !(await ready()); attempt++) {
        if (attempt === START_ATTEMPTS) throw new Error(`Container ${started.getName()} did not start.`);
        await sleep(100);
      }
    },
    async stop(): Promise<void> {
      if (await running()) await container.stop();
    },
    async crash(): Promise<void> {
      if (await running()) await container.kill();
      await container.wait();
    },
  };
}
