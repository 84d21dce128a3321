import { isDeepStrictEqual } from 'node:util';
import { type DispatcherOptions, KubeConfig, type RequestContext } from '@kubernetes/client-node';
import { Agent, type Dispatcher, ProxyAgent } from 'undici';

const POOLING = {
  // Shorter than the API server's own, so that it never closes a connection just as it is used.
  keepAliveTimeout: 30_000,
  // Under HTTP/2, giving up on a request keeps its connection, so every retry would go to the same dead one.
  allowH2: false,
};

/** The client makes a dispatcher for each request, and so a TLS handshake. This keeps one while the certificates last. */
export class KeepAliveConfig extends KubeConfig {
  #kept?: { options: DispatcherOptions; dispatcher: Dispatcher };

  /** The client calls this for each request, having just read the certificates. */
  override createDispatcherOptions(
    ...inputs: Parameters<KubeConfig['createDispatcherOptions']>
  ): DispatcherOptions {
    const options = super.createDispatcherOptions(...inputs);
    // The one before is not closed, as a request may be about to use it. Its connections end once idle.
    if (!isDeepStrictEqual(options, this.#kept?.options))
      this.#kept = { options, dispatcher: dispatcherFor(options) };
    return { type: 'none' };
  }

  override async applySecurityAuthentication(request: RequestContext): Promise<void> {
    await super.applySecurityAuthentication(request);
    if (this.#kept) request.setDispatcher(this.#kept.dispatcher);
  }
}

function dispatcherFor(options: DispatcherOptions): Dispatcher {
  if (options.type === 'none') return new Agent(POOLING);
  if (options.type === 'agent') return new Agent({ ...POOLING, connect: options.connect });
  return new ProxyAgent({ ...POOLING, uri: options.uri, requestTls: options.requestTls });
}
