import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort } from './free-port.ts';
import { installedPath } from './installed.ts';
import { KubernetesAdmin } from './kubernetes-admin.ts';
import { type Restartable, scratchFolder, serverProcess } from './server-process.ts';

const CONTROLLERS = 'deployment,replicaset,statefulset,garbagecollector,namespace,serviceaccount';

export interface ControlPlane {
  readonly admin: KubernetesAdmin;
  readonly apiServer: Restartable;
  /** Writes a kubeconfig and answers with its path. `server` replaces the API server's own URL. */
  kubeconfig(token: string, server?: string): Promise<string>;
  stop(): Promise<void>;
}

/** A real etcd, API server with RBAC, and controller manager on loopback. Nothing runs its pods. */
export async function startControlPlane(): Promise<ControlPlane> {
  const folder = await scratchFolder('kubernetes');
  const [client, peer, secure] = [await freePort(), await freePort(), await freePort()];
  const etcdUrl = `http://127.0.0.1:${client}`;
  const peerUrl = `http://127.0.0.1:${peer}`;
  const caFile = join(folder, 'certificates', 'apiserver.crt');
  const admin = new KubernetesAdmin(`https://127.0.0.1:${secure}`, randomBytes(16).toString('hex'));

  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(join(folder, 'signing.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  await writeFile(join(folder, 'tokens.csv'), `${admin.token},admin,admin,system:masters\n`);

  async function start(
    name: string,
    flags: Record<string, unknown>,
    check: () => Promise<unknown>,
  ): Promise<Restartable> {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const server = serverProcess({
      command: [installedPath('kubernetes', 'bin', name), ...args],
      options: { cwd: folder, env: { PATH: process.env.PATH } },
      signals: { stop: 'SIGKILL', crash: 'SIGKILL' },
      ready: () =>
        check().then(
          () => true,
          () => false,
        ),
    });
    await server.start();
    return server;
  }

  async function kubeconfig(token: string, server?: string): Promise<string> {
    const path = join(folder, `${randomBytes(4).toString('hex')}.kubeconfig`);
    // The client takes plain HTTP, which a test's proxy speaks, only with this flag.
    const cluster = server
      ? { server, 'insecure-skip-tls-verify': true }
      : { server: admin.url, 'certificate-authority': caFile };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    };
    await writeFile(path, JSON.stringify(config));
    return path;
  }

  const etcd = await start(
    'etcd',
    {
      'data-dir': 'etcd',
      'listen-client-urls': etcdUrl,
      'advertise-client-urls': etcdUrl,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
      'unsafe-no-fsync': true,
    },
    () => fetch(`${etcdUrl}/health`),
  );
  const apiServer = await start(
    'kube-apiserver',
    {
      'etcd-servers': etcdUrl,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': secure,
      'cert-dir': 'certificates',
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '192.0.2.0/24',
      'token-auth-file': 'tokens.csv',
      'authorization-mode': 'RBAC',
      'service-account-issuer': admin.url,
      'service-account-key-file': 'signing.key',
      'service-account-signing-key-file': 'signing.key',
      'kubelet-preferred-address-types': 'InternalIP',
    },
    async () => {
      admin.trust(await readFile(caFile));
      await admin.request('GET', '/readyz');
    },
  );
  const controllerManager = await start(
    'kube-controller-manager',
    {
      kubeconfig: await kubeconfig(admin.token),
      controllers: CONTROLLERS,
      'leader-elect': false,
      'secure-port': 0,
      'kube-api-qps': 1000,
      'kube-api-burst': 1000,
    },
    () => admin.request('GET', '/api/v1/namespaces/default/serviceaccounts/default'),
  );

  return {
    admin,
    apiServer,
    kubeconfig,
    stop: async () =>
      void (await Promise.all([controllerManager, apiServer, etcd].map(({ stop }) => stop()))),
  };
}
