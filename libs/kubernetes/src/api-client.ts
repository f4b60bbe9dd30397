import { type KubeSource } from './api-client-config';
import { type ApiRequest, Transport } from './api-client-transport';
import { type Page, Watch, type WatchEvent, type WatchSource } from './api-client-watch';
import {
  type DeleteOptions,
  type KubeClient,
  KubeError,
  type NewObject,
  type WatchListener,
  type WatchScope,
} from './client';
import { type KindInfo, type KindName, KINDS, type ObjectOf } from './kinds';
import { type InTurn, ListPacer } from './list-pacer';

export const FIELD_MANAGER = 'sluice';

export interface KubeOptions {
  /** Its name. Absent: the default cluster. */
  readonly cluster?: string | undefined;
  readonly fieldManager?: string;
  /** For one request. Default 10 s. */
  readonly timeoutMs?: number;
  /** How long the server is asked to keep a watch open. One that outlasts it is dead. Default 45. */
  readonly watchSeconds?: number;
  /** Told why a watch had to start again, and of anything that its listener threw. */
  readonly onWatchError?: (kind: KindName, error: unknown) => void;
}

/** Reads no file and opens no connection until the first call. */
export function connectKubernetes(source?: KubeSource, options: KubeOptions = {}): KubeClient {
  return new ApiClient(new Transport(source), options.cluster, {
    fieldManager: options.fieldManager ?? FIELD_MANAGER,
    timeoutMs: options.timeoutMs ?? 10_000,
    watchSeconds: options.watchSeconds ?? 45,
    onWatchError: options.onWatchError ?? (() => undefined),
  });
}

const PAGE_SIZE = 500;
/** A pass lists every router's kinds, of which a cluster has few. It is not asked for the others each time. */
const ABSENT_FOR_MS = 10_000;

interface ListReply<T> {
  readonly items: readonly T[] | null;
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

class ApiClient implements KubeClient {
  private readonly absentUntil = new Map<KindName, number>();
  private readonly pacer = new ListPacer();

  constructor(
    private readonly transport: Transport,
    readonly cluster: string | undefined,
    private readonly options: Required<Omit<KubeOptions, 'cluster'>>,
  ) {}

  async get<K extends KindName>(
    kind: K,
    namespace: string,
    name: string,
  ): Promise<ObjectOf<K> | undefined> {
    return unlessAbsent(
      inServedVersion(kind, (served) =>
        this.call({ method: 'GET', path: pathOf(served, namespace, name) }),
      ),
    );
  }

  async list<K extends KindName>(
    kind: K,
    namespace: string | undefined,
    labels: Readonly<Record<string, string>> = {},
  ): Promise<readonly ObjectOf<K>[]> {
    const terms = Object.entries(labels).map(([key, value]) => `${term(key)}=${term(value)}`);
    if (performance.now() < (this.absentUntil.get(kind) ?? 0)) return [];
    const first = await this.firstPage(kind, namespace, terms.join());
    if (!first) this.absentUntil.set(kind, performance.now() + ABSENT_FOR_MS);
    const items: ObjectOf<K>[] = [];
    for (let page: Page<ObjectOf<K>> | undefined = first; page; page = await page.next?.())
      items.push(...page.items);
    return items;
  }

  async create<K extends KindName>(kind: K, object: NewObject): Promise<ObjectOf<K>> {
    return inServedVersion(kind, (served) => {
      const path = pathOf(served, object.metadata.namespace ?? '');
      const body = { ...object, apiVersion: served.apiVersion, kind };
      return this.call({ method: 'POST', path, query: this.writeQuery, body });
    });
  }

  async patch<K extends KindName>(
    kind: K,
    namespace: string,
    name: string,
    patch: object,
    subresource?: 'status',
  ): Promise<ObjectOf<K>> {
    return inServedVersion(kind, (served) => {
      const path = pathOf(served, namespace, name) + (subresource ? `/${subresource}` : '');
      return this.call({ method: 'PATCH', path, query: this.writeQuery, body: patch });
    });
  }

  async delete(
    kind: KindName,
    namespace: string,
    name: string,
    options: DeleteOptions = {},
  ): Promise<void> {
    await inServedVersion(kind, (served) =>
      this.call({ method: 'DELETE', path: pathOf(served, namespace, name), body: options }),
    );
  }

  async evict(namespace: string, name: string, deleteOptions: DeleteOptions = {}): Promise<void> {
    const metadata = { namespace, name };
    const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata, deleteOptions };
    await this.call({
      method: 'POST',
      path: `${pathOf(KINDS.Pod, namespace, name)}/eviction`,
      body,
    });
  }

  now(): Promise<number> {
    return this.transport.date({
      method: 'GET',
      path: '/version',
      timeoutMs: this.options.timeoutMs,
    });
  }

  watch<K extends KindName>(kind: K, scope: WatchScope, listener: WatchListener<K>): () => void {
    const { watchSeconds, timeoutMs, onWatchError } = this.options;
    let path = '';
    const labelSelector = term(scope.withLabel ?? '');
    const as = scope.metadataOnly ? 'PartialObjectMetadata' : undefined;
    const source: WatchSource<ObjectOf<K>> = {
      cluster: this.cluster,
      list: async (signal) => {
        const how = { signal, as: as && (`${as}List` as const) };
        const page = await this.firstPage(
          kind,
          scope.namespace,
          labelSelector,
          how,
          this.pacer.beginList(),
        );
        path = page?.path ?? '';
        return page;
      },
      follow: (resourceVersion, signal, onEvent) => {
        const query = {
          watch: 'true',
          allowWatchBookmarks: 'true',
          timeoutSeconds: String(watchSeconds),
          labelSelector,
          resourceVersion,
        };
        return this.transport.stream(
          { method: 'GET', path, query, signal, as, timeoutMs: watchSeconds * 1000 + timeoutMs },
          (event) => onEvent(event as WatchEvent<ObjectOf<K>>),
        );
      },
    };
    const watch = new Watch(source, scope, listener, (error) => onWatchError(kind, error));
    void watch.run();
    return () => watch.stop();
  }

  /** Strict: the server refuses a field that it does not know, where it would otherwise drop it. */
  private get writeQuery(): Record<string, string> {
    return { fieldManager: this.options.fieldManager, fieldValidation: 'Strict' };
  }

  /** Undefined if the cluster has no such kind. */
  private firstPage<K extends KindName>(
    kind: K,
    namespace: string | undefined,
    labelSelector: string,
    how: Pick<ApiRequest, 'signal' | 'as'> = {},
    inTurn: InTurn = (read) => read(),
  ): Promise<(Page<ObjectOf<K>> & { readonly path: string }) | undefined> {
    const pageOf = async (
      served: KindInfo,
      token?: string,
    ): Promise<Page<ObjectOf<K>> & { readonly path: string }> => {
      const [{ apiVersion }, path] = [served, pathOf(served, namespace)];
      const query = { labelSelector, limit: String(PAGE_SIZE), continue: token };
      const request = { method: 'GET', path, query, ...how } as const;
      const { items, metadata } = await this.call<ListReply<ObjectOf<K>>>(request);
      return {
        path,
        // The server leaves these two out of the items of its built-in kinds.
        items: (items ?? []).map((item) => ({ apiVersion, kind, ...item })),
        resourceVersion: metadata.resourceVersion,
        next: metadata.continue ? () => inTurn(() => pageOf(served, metadata.continue)) : undefined,
      };
    };
    return unlessAbsent(inServedVersion(kind, (served) => pageOf(served)));
  }

  private call<T>(request: Omit<ApiRequest, 'timeoutMs'>): Promise<T> {
    return this.transport.json({ ...request, timeoutMs: this.options.timeoutMs }) as Promise<T>;
  }
}

async function inServedVersion<T>(
  kind: KindName,
  ask: (served: KindInfo) => Promise<T>,
): Promise<T> {
  const info = KINDS[kind];
  const { formerApiVersion: apiVersion } = info;
  if (!apiVersion) return ask(info);
  return (await unlessAbsent(ask(info))) ?? ask({ ...info, apiVersion });
}

async function unlessAbsent<T>(reply: Promise<T>): Promise<T | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (error instanceof KubeError && error.status === 404) return undefined;
    throw error;
  }
}

/** With no namespace, the objects of all namespaces. */
function pathOf(kind: KindInfo, namespace: string | undefined, name?: string): string {
  const { apiVersion, plural, namespaced } = kind;
  const root = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const scope = namespaced && namespace !== undefined ? `/namespaces/${segment(namespace)}` : '';
  return `${root}${scope}/${plural}${name === undefined ? '' : `/${segment(name)}`}`;
}

// An empty name would address the whole collection, and a DELETE would empty it.
function segment(name: string): string {
  if (!/^\.{0,2}$|[/%]/.test(name)) return encodeURIComponent(name);
  throw new KubeError(400, `${JSON.stringify(name)} is not the name of a Kubernetes object`);
}

function term(text: string): string {
  if (/^[\w./-]*$/.test(text)) return text;
  throw new KubeError(400, `${JSON.stringify(text)} cannot be part of a Kubernetes label`);
}
