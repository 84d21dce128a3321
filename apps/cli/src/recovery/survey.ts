import type { ChangeEvent } from '@outfall/domain';
import { kubernetesHoldings } from '@outfall/kubernetes';
import type { Db } from '@outfall/migrations';
import { epochOf, type Holding, localHoldings } from '@outfall/runtime';
import { messageOf, type Settings } from '@outfall/service-host';
import type { Logger } from 'pino';
import { openCluster } from '../serve/open-runtime.ts';
import { compareWorkloads, type Differences } from './compare-workloads.ts';
import { findLostCommands } from './lost-commands.ts';
import { findRevocations, type Revocation } from './revocations.ts';
import { highestWatermark } from './watermark-file.ts';

/** What the world outside knows and the log does not. */
export interface Survey {
  readonly head: { readonly position: number; readonly epoch: number; readonly time: Date };
  /** Absent without Kafka, the only other record of them. */
  readonly lostCommands?: readonly ChangeEvent[];
  /** Of the tokens and webhooks that the lost commands had ended. */
  readonly revocations: readonly Revocation[];
  readonly workloads: Differences;
  readonly highestEpoch: number;
}

export async function takeSurvey(db: Db, settings: Settings, logger: Logger): Promise<Survey> {
  const head = await db
    .selectFrom('log_head')
    .select(['position', 'epoch', 'time'])
    .executeTakeFirstOrThrow();
  const holdings = await readHoldings(settings).catch(orDoWithout('The pods', 'set OUTFALL_RUNTIME=files'));
  const lostCommands =
    settings.kafka &&
    (await findLostCommands(db, settings.kafka, logger).catch(
      orDoWithout('Kafka', 'unset OUTFALL_KAFKA_BROKERS'),
    ));
  const watermark = settings.databaseUrl ? undefined : highestWatermark(settings.dataDir);
  const epochs = [
    ...holdings.map(({ intent }) => epochOf(intent)),
    lostCommands?.at(-1)?.epoch ?? 0,
    watermark?.epoch ?? 0,
  ];
  return {
    head,
    lostCommands,
    revocations: await findRevocations(db, lostCommands ?? []),
    workloads: await compareWorkloads(db, holdings),
    highestEpoch: epochs.reduce((a, b) => Math.max(a, b)),
  };
}

async function readHoldings(settings: Settings): Promise<Holding[]> {
  return settings.runtime === 'kubernetes'
    ? kubernetesHoldings(await openCluster(settings))
    : localHoldings(settings.dataDir);
}

function orDoWithout(what: string, how: string): (error: unknown) => never {
  return (error) => {
    throw new Error(
      `${what} could not be compared with the log, so nothing was changed: ${messageOf(error)}\nTo recover without that, ${how} for this command.`,
    );
  };
}
