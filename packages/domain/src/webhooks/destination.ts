import { isHostAllowed } from '../backends/addresses.ts';
import type { Author } from '../organization/edit.ts';
import { Refusal } from '../refusal.ts';
import { Secret } from '../secret.ts';

const MAX_URL_CHARACTERS = 2048;

export interface WebhookDestination {
  /** Its path, query or password may be all that it takes to post there. */
  readonly url: Secret;
  readonly origin: string;
  readonly internal?: true;
}

/** The text is never quoted back. */
export function readWebhookDestination(typed: string, { caller, allow }: Author): WebhookDestination {
  const url = readUrl(typed.trim());
  refuseOverlong(url.href);
  const destination = { url: new Secret(url.href), origin: url.origin };
  if (isHostAllowed(url.hostname, allow)) return destination;
  if (caller.role === 'operator') return { ...destination, internal: true };
  throw new Refusal(
    'address_not_allowed',
    'The URL names a loopback, private or cluster-internal address. Use a public one, or ask the operator to list it in OUTFALL_EGRESS_ALLOW.',
  );
}

function refuseOverlong(text: string): void {
  if (text.length > MAX_URL_CHARACTERS) {
    throw new Refusal('limit_exceeded', `A webhook's URL has at most ${MAX_URL_CHARACTERS} characters.`);
  }
}

function readUrl(text: string): URL {
  refuseOverlong(text);
  if (!/^https?:\/\/[^/]/i.test(text)) throw invalid('must start with https:// or http://, and then a host.');
  if (/[\s\p{C}\\]/u.test(text)) throw invalid('must have no spaces, backslashes or invisible characters.');
  if (/[<>]|\$\{/.test(text)) throw invalid('still holds a placeholder. Put the real value in its place.');
  if (text.includes('#')) throw invalid('has a fragment, which is never sent. Drop it, or write # as %23.');
  if (/%(?![0-9a-f]{2})/i.test(text)) throw invalid('has a broken escape. Write % as %25.');
  const url = URL.parse(text);
  if (!url || url.port === '0') {
    throw invalid('has no valid host and port. In a password, write / as %2F and ? as %3F.');
  }
  return url;
}

function invalid(cause: string): Refusal {
  return new Refusal('invalid', `The URL ${cause}`);
}
