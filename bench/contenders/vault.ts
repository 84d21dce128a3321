import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '@outfall/testkit/free-port';
import { installedPath } from '@outfall/testkit/installed';
import { scratchFolder, serverProcess } from '@outfall/testkit/server-process';
import type { Contender } from './contender.ts';
import { query } from './query.ts';

const VAULT = installedPath('vault', 'bin', 'vault');

/** The table that Vault's documentation asks for. */
const STORAGE_TABLE = `
  create table vault_kv_store (
    parent_path text collate "C" not null, path text collate "C", key text collate "C", value bytea,
    primary key (path, key)
  );
  create index on vault_kv_store (parent_path)`;

export function vaultInstalled(): boolean {
  return existsSync(VAULT);
}

/** KV version 2 with a file audit device, on Postgres if given its URL and else on Raft. */
export async function startVault(databaseUrl?: string): Promise<Contender> {
  const folder = await scratchFolder('vault');
  const [address, cluster] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const url = `http://${address}`;
  if (databaseUrl) await query(databaseUrl, STORAGE_TABLE);
  const config = {
    storage: databaseUrl
      ? { postgresql: { connection_url: `${databaseUrl}?sslmode=disable`, max_parallel: '32' } }
      : { raft: { path: folder } },
    listener: { tcp: { address, cluster_address: cluster, tls_disable: true } },
    api_addr: url,
    cluster_addr: `https://${cluster}`,
    disable_mlock: true,
  };
  await writeFile(join(folder, 'vault.json'), JSON.stringify(config));
  const server = serverProcess({
    command: [VAULT, 'server', '-config', join(folder, 'vault.json')],
    signals: { stop: 'SIGKILL', crash: 'SIGKILL' },
    ready: () => fetch(`${url}/v1/sys/health`).then(Boolean, () => false),
  });
  await server.start();

  const headers = { 'x-vault-token': '' };
  // Each step is refused until the one before has taken effect.
  async function post(path: string, body: object): Promise<string> {
    for (let tries = 0; ; tries += 1) {
      const response = await fetch(`${url}/v1/${path}`, {
        method: 'POST',
        headers,
        body: JSON.stringify(body),
      });
      if (response.ok) return response.text();
      if (tries === 100) throw new Error(`Vault refused ${path}: ${await response.text()}`);
      await sleep(200);
    }
  }
  const { keys, root_token } = JSON.parse(await post('sys/init', { secret_shares: 1, secret_threshold: 1 }));
  headers['x-vault-token'] = root_token;
  await post('sys/unseal', { key: keys[0] });
  await post('sys/mounts/secret', { type: 'kv', options: { version: '2' } });
  await post('sys/audit/file', { type: 'file', options: { file_path: join(folder, 'audit.log') } });
  await post('secret/data/ready', { data: {} });

  return {
    url,
    headers,
    write: ({ organization, database }, value) => ({
      method: 'POST',
      path: `/v1/secret/data/${organization}/${database}`,
      body: JSON.stringify({ data: { OPENAI_API_KEY: value } }),
    }),
    stop: server.stop,
  };
}
