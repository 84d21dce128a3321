import type { OutfallClient } from '@outfall/client';
import { defaultDatabase } from '../input/default-uri.ts';
import { readUri, SCOPE_OR_FLEET } from '../input/uris.ts';
import { connect } from './connect.ts';

/** The URI that was given, else the default database, else all that the token sees. */
export async function historyScope(given: string | undefined): Promise<[client: OutfallClient, uri: string]> {
  const named = given === undefined ? await defaultDatabase() : readUri(given, SCOPE_OR_FLEET);
  const client = await connect();
  return [client, named ?? (await client.me()).scope];
}
