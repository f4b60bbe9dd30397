import type { KubeObject, Metadata } from './objects';

type Trace = [
  uid: string,
  resourceVersion: string,
  labels: Metadata['labels'] | null,
  owners: Metadata['ownerReferences'] | null,
];

export const keyOf = ({ metadata }: KubeObject): string =>
  `${metadata.namespace ?? ''}/${metadata.name}`;

export const namespaceOf = (key: string): string => key.slice(0, key.indexOf('/'));

/**
 * Enough of each watched object to notice a change, and to tell of its deletion. They are most of a worker's
 * memory in a large fleet, and as text each takes a third of what an object would.
 */
export class Traces<T extends KubeObject> {
  private readonly texts = new Map<string, string>();

  keys(): Iterable<string> {
    return this.texts.keys();
  }

  get(key: string): T | undefined {
    const text = this.texts.get(key);
    if (text === undefined) return undefined;
    const [namespace, name] = key.split('/');
    const [uid, resourceVersion, labels, owners] = JSON.parse(text) as Trace;
    const metadata = { namespace: namespace || undefined, name, uid, resourceVersion };
    return {
      metadata: { ...metadata, labels: labels ?? undefined, ownerReferences: owners ?? undefined },
    } as T;
  }

  set(object: T): void {
    const { uid, resourceVersion, labels = null, ownerReferences = null } = object.metadata;
    const trace: Trace = [uid, resourceVersion, labels, ownerReferences];
    this.texts.set(keyOf(object), JSON.stringify(trace));
  }

  delete(object: T): void {
    this.texts.delete(keyOf(object));
  }
}
