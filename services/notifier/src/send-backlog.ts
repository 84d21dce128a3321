import { ALLOW_EVERYTHING, type AllowList } from '@outfall/domain';
import { createGuard } from '@outfall/egress';
import { type Keyring, readWebhookSecrets } from '@outfall/keyring';
import { readHistory } from '@outfall/projections';
import { backoffMs, type Host, serviceCounter } from '@outfall/service-host';
import pLimit from 'p-limit';
import { advance, type Lease, putOff, release } from './leases.ts';
import { postEvent } from './post-event.ts';

const PAGE_EVENTS = 20;
/** Requests may hang by the hundred, but their queries leave most of the connection pool to other services. */
const CONCURRENT_QUERIES = 3;
const MAX_RETRY_MS = 5 * 60_000;
/** After an error of Outfall's own, or for a webhook that has ended and is about to lose its row. */
const REST_MS = 1000;

export interface Sending {
  readonly keyring: Keyring;
  readonly egressAllow: AllowList;
}

/** Doubles from 0.4 s. The jitter parts the webhooks that one outage has struck together. */
export function retryMs(failures: number, random: number): number {
  return Math.round(backoffMs(failures + 2, MAX_RETRY_MS) * (1 - random / 4));
}

/** The function sends one page of a leased webhook's events in order, as far as they are accepted, and releases it. */
export function createBacklogSender(
  host: Host,
  { keyring, egressAllow }: Sending,
  stopping: AbortSignal,
): (lease: Lease) => Promise<void> {
  const { db, logger } = host;
  const accepted = serviceCounter(
    host,
    'outfall_webhook_deliveries_total',
    'Events that a receiver accepted.',
  );
  const failed = serviceCounter(host, 'outfall_webhook_failures_total', 'Requests that will be tried again.');
  const inTurn = pLimit(CONCURRENT_QUERIES);

  /** Answers with how long the webhook rests. */
  async function sendPage(claimed: Lease): Promise<number> {
    const { id, organizationId, databaseId, filters, internal, position: after } = claimed;
    const query = { ...filters, after, limit: PAGE_EVENTS };
    const { events, through } = await inTurn(() => readHistory(db, { organizationId, databaseId }, query));
    const secrets = await inTurn(() => readWebhookSecrets(db, keyring, claimed));
    if (!secrets) return REST_MS;
    const guard = createGuard(internal ? ALLOW_EVERYTHING : egressAllow);

    // Reading may have taken long enough for the lease to lapse.
    let lease = await inTurn(() => advance(db, claimed, events.length === 0 ? through : after));
    for (const event of events) {
      if (!lease || stopping.aborted) break;
      const { position } = event;
      const error = await postEvent(guard, secrets, event);
      if (error !== undefined) {
        failed.inc();
        if (lease.failures === 0) logger.info({ webhook: id, cause: error }, 'A webhook is failing');
        await inTurn(putOff, db, lease, {
          position,
          error,
          retryMs: retryMs(lease.failures + 1, Math.random()),
        });
        break;
      }
      accepted.inc();
      lease = await inTurn(advance, db, lease, event === events.at(-1) ? through : position, position);
    }
    return 0;
  }

  return async (lease) => {
    const restMs = await sendPage(lease).catch((err) => {
      logger.warn({ err, webhook: lease.id }, 'Could not work on a webhook; trying again');
      return REST_MS;
    });
    await inTurn(release, db, lease, restMs).catch((err) =>
      logger.debug({ err }, 'The lease will lapse instead'),
    );
  };
}
