import { mkdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PRIVATE_FOLDER, replaceFile, tolerating } from '@outfall/disk';
import { Refusal } from '@outfall/domain';
import envPaths from 'env-paths';

export interface Login {
  readonly url: string;
  readonly token: string;
}

export function loginPath(): string {
  return join(envPaths('outfall', { suffix: '' }).config, 'login.json');
}

export async function readLogin(): Promise<Login | undefined> {
  const text = await tolerating(readFile(loginPath(), 'utf8'), 'ENOENT', 'ENOTDIR');
  if (text === undefined) return undefined;
  try {
    const { url, token } = JSON.parse(text);
    return { url: url.trim(), token: token.trim() };
  } catch {
    // The parser's message would quote the token.
    throw new Refusal(
      'invalid',
      `${loginPath()} is damaged. Run "outfall login" again, or "outfall logout".`,
    );
  }
}

export async function storeLogin(login: Login): Promise<void> {
  await mkdir(dirname(loginPath()), { recursive: true, mode: PRIVATE_FOLDER });
  await replaceFile(loginPath(), `${JSON.stringify(login)}\n`, { flush: true });
}

export async function forgetLogin(): Promise<void> {
  await rm(loginPath(), { force: true });
}
