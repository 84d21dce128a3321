import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { OutfallClient, readServerUrl } from '@outfall/client';
import { DATA_FILES, defaultDataDir, tolerating } from '@outfall/disk';
import { Refusal } from '@outfall/domain';
import { variable } from '../input/variable.ts';
import { type Login, readLogin } from './stored-login.ts';

/** The environment, else the login, else the local server. A stored token goes only to the URL stored with it. */
export async function connect(): Promise<OutfallClient> {
  const [url, token] = [variable('OUTFALL_URL'), variable('OUTFALL_TOKEN')];
  if (url && token) return new OutfallClient({ url, token });

  for (const find of [readLogin, findLocalServer]) {
    const known = await find();
    if (!known || (url && readServerUrl(url) !== readServerUrl(known.url))) continue;
    const chosen = token ?? known.token;
    if (chosen) return new OutfallClient({ url: known.url, token: chosen });
  }
  throw new Refusal(
    'unauthenticated',
    url
      ? `There is no token for ${readServerUrl(url)}. Set OUTFALL_TOKEN, or run "outfall login".`
      : 'No server was found. Start one with "outfall serve", run "outfall login URL", or set OUTFALL_URL and OUTFALL_TOKEN.',
  );
}

async function findLocalServer(): Promise<(Partial<Login> & Pick<Login, 'url'>) | undefined> {
  const folder = variable('OUTFALL_DATA_DIR') ?? defaultDataDir();
  const tokenFile = variable('OUTFALL_OPERATOR_TOKEN_FILE');
  const given = variable('OUTFALL_OPERATOR_TOKEN') ?? (tokenFile && (await readTrimmed(tokenFile)));
  const url = await readTrimmed(join(folder, DATA_FILES.serverUrl));
  if (url) return { url, token: given ?? (await readTrimmed(join(folder, DATA_FILES.operatorToken))) };
  // A server on Postgres leaves nothing in the data folder, and is known only by its settings.
  return given ? { url: `http://127.0.0.1:${variable('OUTFALL_PORT') ?? 4680}`, token: given } : undefined;
}

async function readTrimmed(path: string): Promise<string | undefined> {
  return (await tolerating(readFile(path, 'utf8'), 'ENOENT', 'ENOTDIR'))?.trim();
}
