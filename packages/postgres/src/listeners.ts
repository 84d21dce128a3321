/** The listeners in this process, by channel. */
export class Listeners {
  readonly #byChannel = new Map<string, Set<{ wake(): void }>>();

  add(channel: string, wake: () => void): () => void {
    const listeners = this.#byChannel.getOrInsert(channel, new Set());
    const listener = { wake };
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  wake(channel: string): void {
    for (const listener of [...(this.#byChannel.get(channel) ?? [])]) listener.wake();
  }
}
