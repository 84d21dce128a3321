import { aborted } from 'node:util';
import { HttpMethod, type KubeConfig, RequestContext } from '@kubernetes/client-node';
import { request } from 'undici';
import type { Deadlines, Watch, WatchEvent } from './cluster.ts';
import { KubernetesError } from './kubernetes-error.ts';

/** The client's own `Watch` cuts one that is quiet for 30 s, and cannot be stopped before its answer starts. */
export async function* watchEvents<Item>(
  config: KubeConfig,
  { requestMs, watchS, watchGraceMs }: Deadlines,
  { path, labelSelector, resourceVersion, signal: stop }: Watch,
): AsyncGenerator<WatchEvent<Item>> {
  const ending = new AbortController();
  const signal = AbortSignal.any([stop, ending.signal]);
  const firstAnswer = setTimeout(() => ending.abort({ name: 'TimeoutError' }), requestMs);
  const stall = setTimeout(() => ending.abort({ name: 'stalled' }), watchS * 1000 + watchGraceMs);
  const query = new URLSearchParams({
    watch: 'true',
    allowWatchBookmarks: 'true',
    timeoutSeconds: `${watchS}`,
    labelSelector,
    resourceVersion,
  });

  try {
    const context = new RequestContext(
      `${config.getCurrentCluster()?.server}${path}?${query}`,
      HttpMethod.GET,
    );
    async function open(): ReturnType<typeof request> {
      await config.applySecurityAuthentication(context);
      const options = { headers: context.getHeaders(), dispatcher: context.getDispatcher(), signal };
      return request(context.getUrl(), options);
    }
    // Neither a credential plugin nor a handshake heeds the signal.
    const abandoned = aborted(signal, ending).then(() => Promise.reject(signal.reason));
    const { statusCode, body } = await Promise.race([open(), abandoned]);
    clearTimeout(firstAnswer);

    // Ending it below is an error of the body, which may have no reader.
    body.on('error', () => {});
    if (statusCode !== 200) throw { code: statusCode };
    for await (const line of linesOf(body)) {
      const event = JSON.parse(line);
      if (event.type === 'ERROR') throw event.object;
      if (stop.aborted) return;
      yield event;
    }
  } catch (error) {
    if (!stop.aborted) throw new KubernetesError(`watch ${path}`, error);
  } finally {
    clearTimeout(firstAnswer);
    clearTimeout(stall);
    ending.abort();
  }
}

/** `readline` would wait for ever on a body that has already failed. */
async function* linesOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of body) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
    rest = lines.pop() ?? '';
    yield* lines;
  }
}
