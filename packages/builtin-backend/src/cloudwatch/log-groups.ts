import {
  CloudWatchLogsClient,
  CloudWatchLogsServiceException,
  CreateLogGroupCommand,
  CreateLogStreamCommand,
  DeleteLogGroupCommand,
  DeleteLogStreamCommand,
  type FilteredLogEvent,
  FilterLogEventsCommand,
  type FilterLogEventsRequest,
  PutRetentionPolicyCommand,
} from '@aws-sdk/client-cloudwatch-logs';
import { Refusal } from '@outfall/domain';

const EXISTS = 'ResourceAlreadyExistsException';
const ABSENT = 'ResourceNotFoundException';

/** CloudWatch Logs, with every call repeatable. The only importer of the AWS SDK. */
export class LogGroups {
  readonly #client: CloudWatchLogsClient;

  constructor(region: string, endpoint: string | undefined) {
    this.#client = new CloudWatchLogsClient({
      region,
      endpoint,
      // The quotas are a few calls a second for the whole account, so throttling is routine.
      maxAttempts: 6,
      requestHandler: { connectionTimeout: 5_000, socketTimeout: 60_000 },
    });
  }

  async createGroup(logGroupName: string): Promise<void> {
    await tolerating(this.#client.send(new CreateLogGroupCommand({ logGroupName })), EXISTS);
  }

  async setRetention(logGroupName: string, retentionInDays: number): Promise<void> {
    await this.#client.send(new PutRetentionPolicyCommand({ logGroupName, retentionInDays }));
  }

  async createStream(logGroupName: string, logStreamName: string): Promise<void> {
    await tolerating(this.#client.send(new CreateLogStreamCommand({ logGroupName, logStreamName })), EXISTS);
  }

  async deleteGroup(logGroupName: string): Promise<void> {
    await tolerating(this.#client.send(new DeleteLogGroupCommand({ logGroupName })), ABSENT);
  }

  async deleteStream(logGroupName: string, logStreamName: string): Promise<void> {
    await tolerating(this.#client.send(new DeleteLogStreamCommand({ logGroupName, logStreamName })), ABSENT);
  }

  /** An empty page is not the end: only a missing token is. */
  async *pages(
    request: FilterLogEventsRequest,
    abortSignal: AbortSignal,
  ): AsyncGenerator<FilteredLogEvent[]> {
    let nextToken: string | undefined;
    do {
      const call = this.#client.send(new FilterLogEventsCommand({ ...request, nextToken }), { abortSignal });
      const page = await tolerating(call, ABSENT).catch((error: Error) => {
        throw Object.assign(refusalFor(error, abortSignal), { cause: error });
      });
      yield page?.events ?? [];
      nextToken = page?.nextToken;
    } while (nextToken);
  }
}

/** AWS's own message names the operator's account and role, so a tenant gets only the error's name. */
function refusalFor(error: Error, deadline: AbortSignal): Refusal {
  if (deadline.aborted) {
    return new Refusal(
      'unavailable',
      'CloudWatch took too long to search. Try again with a shorter --since.',
    );
  }
  const cause =
    error instanceof CloudWatchLogsServiceException ? error.name : 'no answer, or no AWS credentials';
  return new Refusal(
    'unavailable',
    `CloudWatch could not be read (${cause}). Try again, and tell the operator if it goes on.`,
  );
}

async function tolerating<T>(call: Promise<T>, errorName: string): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if ((error as Error).name === errorName) return undefined;
    throw error;
  }
}
