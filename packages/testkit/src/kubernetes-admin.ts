import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import type { KubernetesObject } from '@kubernetes/client-node';

/** The API as the platform uses it. It shares no code with Outfall's client, so it cannot share a fault. */
export class KubernetesAdmin {
  readonly url: string;
  readonly token: string;
  agent: Agent | undefined;

  constructor(url: string, token: string) {
    this.url = url;
    this.token = token;
  }

  trust(ca: Buffer): void {
    this.agent = new Agent({ ca, keepAlive: true });
  }

  async open(
    method: string,
    path: string,
    body?: object,
    type = 'application/json',
  ): Promise<IncomingMessage> {
    const content = body ? JSON.stringify(body) : '';
    const headers = {
      'content-length': Buffer.byteLength(content),
      authorization: `Bearer ${this.token}`,
      'content-type': type,
    };
    const outgoing = request(this.url + path, { method, headers, agent: this.agent });
    outgoing.on('error', () => {}).end(content);
    const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
    if ((response.statusCode ?? 0) < 300) return response;
    throw new Error(`${method} ${path}: ${response.statusCode} ${await text(response)}`);
  }

  async request<T>(method: string, path: string, body?: object, type?: string): Promise<T> {
    const response = await this.open(method, path, body, type);
    const answer = await text(response);
    return response.headers['content-type'] === 'application/json' ? JSON.parse(answer) : (answer as T);
  }

  create<T extends KubernetesObject>(object: T, query = ''): Promise<T> {
    return this.request('POST', collectionOf(object) + query, object);
  }

  get<T extends KubernetesObject>(object: T): Promise<T> {
    return this.request('GET', pathOf(object));
  }

  /** Like `kubectl replace`: whatever `object` lacks is lost. */
  replace<T extends KubernetesObject>(object: T): Promise<T> {
    return this.request('PUT', pathOf(object), object);
  }

  patch<T extends KubernetesObject>(object: T, patch: object, subresource = ''): Promise<T> {
    return this.request(
      'PATCH',
      pathOf(object) + subresource,
      patch,
      'application/strategic-merge-patch+json',
    );
  }

  delete(object: KubernetesObject, query = ''): Promise<unknown> {
    return this.request('DELETE', pathOf(object) + query);
  }

  async list<T>(apiVersion: string, kind: string, namespace: string, labelSelector = ''): Promise<T[]> {
    const path = collectionOf({ apiVersion, kind, metadata: { namespace } });
    const { items } = await this.request<{ items: T[] }>(
      'GET',
      `${path}?${new URLSearchParams({ labelSelector })}`,
    );
    return items.map((item) => ({ ...item, apiVersion, kind }));
  }
}

function collectionOf({ apiVersion, kind = '', metadata }: KubernetesObject): string {
  const group = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
  return `${group}${metadata?.namespace ? `/namespaces/${metadata.namespace}` : ''}/${plural}`;
}

function pathOf(object: KubernetesObject): string {
  return `${collectionOf(object)}/${object.metadata?.name}`;
}
