import { isDeepStrictEqual } from 'node:util';
import type { KubernetesListObject, KubernetesObject } from '@kubernetes/client-node';

interface Reflection<Item, View> {
  /** What an object is looked up by. */
  keyOf(item: Item): string;
  /** The little that is kept of it. */
  viewOf(item: Item): View;
  changed(key: string, view: View): void;
}

interface Entry<View> {
  readonly key: string;
  readonly version: bigint;
  /** Absent once the object is deleted, until the watch has passed that version too. */
  readonly view?: View;
}

/**
 * One kind of object, as a watch reports it. Direct reads and writes are put in as well, and nothing
 * replaces what is newer, so a reader never sees the state from before its own write.
 */
export class Mirror<Item extends KubernetesObject, View> {
  readonly #reflection: Reflection<Item, View>;
  readonly #entries = new Map<string, Entry<View>>();
  readonly #viewsByKey = new Map<string, Map<string, View>>();
  readonly #deleted = new Set<string>();
  #watchedVersion = 0n;

  constructor(reflection: Reflection<Item, View>) {
    this.#reflection = reflection;
  }

  get(key: string): View[] {
    return [...(this.#viewsByKey.get(key)?.values() ?? [])];
  }

  put(item: Item, version = versionOf(item)): void {
    const { keyOf, viewOf } = this.#reflection;
    this.#set(uidOf(item), { key: keyOf(item), version, view: viewOf(item) });
  }

  /** Takes a list of all that has this key. */
  putAll(key: string, list: KubernetesListObject<Item>): void {
    this.#replace(this.#viewsByKey.get(key)?.keys() ?? [], list);
  }

  /** Takes a list of everything, from which a watch goes on. */
  relisted(list: KubernetesListObject<Item>): void {
    this.#replace(this.#entries.keys(), list);
    this.#advance(versionOf(list));
  }

  watched(type: string, item: Item): void {
    if (type === 'DELETED') this.#set(uidOf(item), { key: '', version: versionOf(item) });
    else if (type !== 'BOOKMARK') this.put(item);
    this.#advance(versionOf(item));
  }

  #replace(uids: Iterable<string>, list: KubernetesListObject<Item>): void {
    const version = versionOf(list);
    const listed = new Set(list.items.map(uidOf));
    for (const uid of [...uids]) {
      const before = this.#entries.get(uid);
      // It keeps its version: it may only have moved to another key, which the watch has yet to report.
      if (before && before.version < version && !listed.has(uid))
        this.#swap(uid, { key: '', version: before.version });
    }
    for (const item of list.items) this.put(item, version);
  }

  #set(uid: string, entry: Entry<View>): void {
    const before = this.#entries.get(uid);
    if (entry.version > this.#watchedVersion && entry.version > (before?.version ?? 0n))
      this.#swap(uid, entry);
  }

  #swap(uid: string, entry: Entry<View>): void {
    const before = this.#entries.get(uid);
    this.#entries.set(uid, entry);
    if (before?.key === entry.key && isDeepStrictEqual(before.view, entry.view)) return;

    if (before?.view) {
      const views = this.#viewsByKey.get(before.key);
      views?.delete(uid);
      if (views?.size === 0) this.#viewsByKey.delete(before.key);
      this.#reflection.changed(before.key, before.view);
    }
    if (entry.view) {
      this.#viewsByKey.getOrInsertComputed(entry.key, () => new Map()).set(uid, entry.view);
      this.#deleted.delete(uid);
      this.#reflection.changed(entry.key, entry.view);
    } else {
      this.#deleted.add(uid);
    }
  }

  #advance(version: bigint): void {
    this.#watchedVersion = version;
    for (const uid of this.#deleted) {
      if ((this.#entries.get(uid)?.version ?? 0n) > version) continue;
      this.#entries.delete(uid);
      this.#deleted.delete(uid);
    }
  }
}

function uidOf({ metadata }: KubernetesObject): string {
  return metadata?.uid ?? '';
}

/** The API server's built-in kinds number their versions in order. */
function versionOf({ metadata }: { metadata?: { resourceVersion?: string } }): bigint {
  return BigInt(metadata?.resourceVersion ?? 0);
}
