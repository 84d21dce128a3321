import querystring from 'node:querystring';
import { type Event, Secret } from '@outfall/domain';
import { EgressError, type Guard, send } from '@outfall/egress';
import type { WebhookSecrets } from '@outfall/keyring';
import { Webhook } from 'standardwebhooks';

const REQUEST_TIMEOUT_MS = 10_000;

/** Answers with why the receiver did not accept the event. That never holds the URL, or anything the receiver wrote. */
export async function postEvent(
  guard: Guard,
  { url, secret }: WebhookSecrets,
  event: Event,
): Promise<string | undefined> {
  const body = JSON.stringify(event);
  const now = new Date();
  const headers = {
    // Not CloudEvents' own media type, which the JSON parsers of most web frameworks pass over.
    'content-type': 'application/json',
    'user-agent': 'Outfall',
    'webhook-id': event.id,
    'webhook-timestamp': `${Math.floor(now.getTime() / 1000)}`,
    'webhook-signature': new Webhook(secret.reveal()).sign(event.id, now, body),
    ...basicAuthentication(url),
  };
  try {
    const request = { url: url.reveal(), headers, body: Buffer.from(body), timeoutMs: REQUEST_TIMEOUT_MS };
    const { status } = await send(guard, request);
    if (status >= 200 && status < 300) return undefined;
    const redirect = status >= 300 && status < 400 ? ', a redirect, which is never followed' : '';
    return `The receiver answered HTTP ${status}${redirect}.`;
  } catch (error) {
    if (error instanceof EgressError) return error.message;
    throw error;
  }
}

function basicAuthentication(url: Secret): { authorization?: Secret } {
  const { username, password } = new URL(url.reveal());
  if (!username && !password) return {};
  const pair = Buffer.from(querystring.unescape(`${username}:${password}`));
  return { authorization: new Secret(`Basic ${pair.toString('base64')}`) };
}
