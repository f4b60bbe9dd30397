// The model's API server behind Kubernetes' HTTP API, as far as Sluice's client uses it. It stands in
// where a benchmark needs more objects than a real one can serve on a small machine.
import {
  KINDS,
  KubeError,
  type DeleteOptions,
  type KindName,
  type KubeObject,
  type NewObject,
} from '@sluice/kubernetes';
import { messageOf } from '@sluice/util';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { ApiServer } from './api-server';
import { memoryKube } from './memory-kube';

const PATH = /^\/apis?\/.*?v\d\w*(?:\/namespaces\/([^/]+))?\/(\w+)(?:\/([^/]+)(?:\/(\w+))?)?$/;
const BY_PLURAL = new Map(
  Object.entries(KINDS).map(([kind, { plural }]) => [plural as string, kind as KindName]),
);

interface Call {
  readonly kind: KindName;
  readonly namespace: string;
  readonly name?: string | undefined;
  readonly part?: string | undefined;
  readonly query: URLSearchParams;
  /** Cuts an object down to what was asked for. */
  shape(object: KubeObject): object;
}

interface Listing {
  readonly objects: Iterator<KubeObject, undefined>;
  readonly resourceVersion: string;
}

export class HttpApi {
  readonly server: Server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const reply = (status: number, body: unknown): void =>
      void response
        .writeHead(status, { 'content-type': 'application/json' })
        .end(this.counted(JSON.stringify(body)));
    this.answer(request, response).then(
      (body) => body && reply(200, body),
      (error: unknown) =>
        reply(error instanceof KubeError ? error.status : 500, {
          kind: 'Status',
          message: messageOf(error),
        }),
    );
  });
  /** How many have been asked for, whether or not they changed anything. */
  writes = 0;
  /** The size of all its replies and watch events. */
  bytesSent = 0;

  /** The lists that are being read page by page. As from etcd, a page costs no more in a long one. */
  private readonly lists = new Map<string, Listing>();
  private listCount = 0;

  constructor(private readonly api: ApiServer) {}

  private counted(body: string): string {
    this.bytesSent += Buffer.byteLength(body);
    return body;
  }

  private async answer(
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<object | undefined> {
    if (request.url === '/version') return {};
    const call = callOf(request);
    const { kind, namespace, name = '', part } = call;
    if (request.method === 'GET') {
      if (name) return this.api.existing(kind, namespace, name);
      if (call.query.has('watch')) return void this.watch(call, response);
      return this.list(call);
    }
    this.writes++;
    const body = JSON.parse(await text(request)) as NewObject & { deleteOptions?: DeleteOptions };
    if (request.method === 'PATCH')
      return this.api.patch(kind, namespace, name, body, part ? 'status' : undefined);
    if (request.method === 'DELETE') this.api.delete(kind, namespace, name, body as DeleteOptions);
    else if (part === 'eviction')
      await memoryKube(this.api).evict(namespace, name, body.deleteOptions);
    else return this.api.create(kind, body);
    return {};
  }

  private list({ kind, namespace, query, shape }: Call): object {
    const token = query.get('continue') ?? String(++this.listCount);
    const listing = this.lists.get(token) ?? {
      objects: this.api.scan(kind, namespace),
      resourceVersion: String(this.api.version),
    };
    const { objects, resourceVersion } = listing;
    const [items, matches] = [[] as object[], matcherOf(query.get('labelSelector'))];
    this.lists.delete(token);
    while (items.length < Number(query.get('limit') ?? Infinity)) {
      const { value: object } = objects.next();
      if (!object) return { items, metadata: { resourceVersion } };
      if (matches(object)) items.push(shape(object));
    }
    this.lists.set(token, listing);
    return { items, metadata: { resourceVersion, continue: token } };
  }

  private watch({ kind, namespace, query, shape }: Call, response: ServerResponse): void {
    const send = (type: string, object: object): void =>
      void response.write(this.counted(`${JSON.stringify({ type, object })}\n`));
    const from = Number(query.get('resourceVersion'));
    response.writeHead(200, { 'content-type': 'application/json' }).flushHeaders();
    const scope = { namespace, withLabel: query.get('labelSelector') ?? undefined };
    const tell = (change: string, object: KubeObject): void =>
      send(change === 'deleted' ? 'DELETED' : 'MODIFIED', shape(object));
    const stop = this.api.watch(kind, scope, tell, from);
    const end = (): void => {
      stop();
      send('BOOKMARK', { metadata: { resourceVersion: String(this.api.version) } });
      response.end();
    };
    const timer = setTimeout(end, Number(query.get('timeoutSeconds')) * 1000);
    response.on('close', () => (stop(), clearTimeout(timer)));
  }
}

function matcherOf(selector: string | null): (object: KubeObject) => boolean {
  const terms = (selector?.split(',') ?? []).map((term) => term.split('='));
  return ({ metadata: { labels = {} } }) =>
    terms.every(([key = '', value]) => key in labels && (value ?? labels[key]) === labels[key]);
}

function callOf({ url = '', headers }: IncomingMessage): Call {
  const { pathname, searchParams: query } = new URL(url, 'http://model');
  const [, namespace = '', plural = '', name, part] = PATH.exec(pathname) ?? [];
  const kind = BY_PLURAL.get(plural);
  if (!kind) throw new KubeError(404, `the model has nothing at ${pathname}`);
  const isPartial = headers.accept?.includes('PartialObjectMetadata');
  const shape = (object: KubeObject): object =>
    isPartial ? { metadata: object.metadata } : object;
  return { kind, namespace, name, part, query, shape };
}
