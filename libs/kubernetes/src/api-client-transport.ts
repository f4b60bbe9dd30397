import type { KubeConfig } from '@kubernetes/client-node';
import { messageOf } from '@sluice/util';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { type KubeSource, loadKubeConfig } from './api-client-config';
import { KubeError } from './client';

export interface ApiRequest {
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: object;
  /** A kind of meta.k8s.io to have the reply in, if the server can. */
  readonly as?: string | undefined;
  /** For all of it: credentials, connection and reply. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

interface Access {
  readonly server: URL;
  readonly options: https.RequestOptions;
  readonly watchAgent: https.RequestOptions['agent'];
  readonly headers: http.OutgoingHttpHeaders;
}

// Spares a file read or a credential plugin's run for each call. A 401 renews them sooner.
const CREDENTIALS_KEPT_MS = 30_000;

/** Unbounded, a burst of calls would be a burst of handshakes, which stalls the API server. */
const POOL = { keepAlive: true, maxSockets: 48 };

const failure = z.object({ kind: z.literal('Status'), message: z.string().default('') });

/** HTTP to one API server. The library supplies the credentials; its request code is not used. */
export class Transport {
  /** Kept once loaded: a later `kubectl config use-context` must not move Sluice elsewhere. */
  private config?: KubeConfig;
  private access?: { readonly pending: Promise<Access>; readonly until: number };
  private readonly agents = { http: new http.Agent(POOL), https: new https.Agent(POOL) };

  constructor(private readonly source: KubeSource | undefined) {}

  json(request: ApiRequest): Promise<unknown> {
    return this.send(request, async (response) => parseJson(await text(response)));
  }

  /** The time that the reply bears. */
  date(request: ApiRequest): Promise<number> {
    return this.send(request, async (response) => {
      await text(response);
      const time = Date.parse(response.headers.date ?? '');
      if (Number.isNaN(time)) throw new Error('the reply has no Date header');
      return time;
    });
  }

  /** Hands over each line of a streamed reply, as JSON, until the server ends it. */
  stream(request: ApiRequest, onItem: (item: unknown) => void): Promise<void> {
    return this.send(request, async (response) => {
      let rest = '';
      for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) if (line !== '') onItem(parseJson(line));
      }
    });
  }

  private async send<T>(
    request: ApiRequest,
    read: (response: http.IncomingMessage) => Promise<T>,
  ): Promise<T> {
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const timer = setTimeout(end, request.timeoutMs);
    request.signal?.addEventListener('abort', end);
    if (request.signal?.aborted) end();
    try {
      const response = await this.open(request, ending.signal);
      const status = response.statusCode ?? 0;
      if (status >= 200 && status < 300) return await read(response);
      throw this.refusal(request, status, await text(response));
    } catch (error) {
      if (error instanceof KubeError) throw error;
      const cause = ending.signal.aborted
        ? `no reply in ${request.timeoutMs} ms`
        : messageOf(error).trim().slice(0, 500);
      throw new KubeError(0, `cannot reach ${this.name}: ${cause}`);
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener('abort', end);
    }
  }

  private async open(request: ApiRequest, signal: AbortSignal): Promise<http.IncomingMessage> {
    const response = await exchange(await this.currentAccess(signal), request, signal);
    if (response.statusCode !== 401) return response;
    // The request had no effect, and the token may just have expired.
    await text(response);
    this.access = undefined;
    return exchange(await this.currentAccess(signal), request, signal);
  }

  private currentAccess(signal: AbortSignal): Promise<Access> {
    if (!this.access || this.access.until < performance.now()) {
      const pending = this.authenticate();
      this.access = { pending, until: performance.now() + CREDENTIALS_KEPT_MS };
      pending.catch(() => (this.access = undefined));
    }
    const { pending } = this.access;
    return new Promise((resolve, reject) => {
      pending.then(resolve, reject);
      signal.addEventListener('abort', reject);
    });
  }

  private async authenticate(): Promise<Access> {
    const { source } = this;
    const config = (this.config ??= await loadKubeConfig(source));
    const cluster = config.getCurrentCluster();
    const headers: Record<string, string> = {};
    const options: https.RequestOptions = { headers };
    try {
      await config.applyToHTTPSOptions(options);
      if (typeof source === 'object' && 'token' in source)
        headers.Authorization = `Bearer ${await source.token()}`;
    } catch (error) {
      // A syntax error quotes what the plugin printed, which may be a token.
      const cause =
        error instanceof SyntaxError
          ? 'its plugin printed no JSON'
          : messageOf(error).trim().slice(0, 500);
      throw new KubeError(0, `cannot get credentials for ${this.name}: ${cause}`);
    }
    // A token file usually ends in a newline.
    if (headers.Authorization) headers.Authorization = headers.Authorization.trim();
    const server = new URL(cluster?.server ?? '');
    const watchAgent = options.agent;
    // The library's agent is new each time, and so keeps no connection. Only a proxy needs it.
    if (!cluster?.proxyUrl) options.agent = this.agents[isPlain(server) ? 'http' : 'https'];
    return { server, options, watchAgent, headers };
  }

  private refusal({ method, path }: ApiRequest, status: number, body: string): KubeError {
    const message = statusMessage(body);
    // A 404 means "absent" to callers, so one from a proxy on the way must not pass for it.
    const foreign = message === undefined && status === 404 && body.trim() !== '404 page not found';
    const reason = message || (http.STATUS_CODES[status] ?? 'no reason given');
    const answer = `${this.name} answered ${status} to ${method} ${path}: ${reason}`;
    return new KubeError(foreign ? 0 : status, answer);
  }

  private get name(): string {
    const server = this.config?.getCurrentCluster()?.server;
    return server ? `Kubernetes at ${new URL(server).origin}` : 'Kubernetes';
  }
}

function exchange(
  access: Access,
  request: ApiRequest,
  signal: AbortSignal,
): Promise<http.IncomingMessage> {
  const { server, options } = access;
  const { method, path, query = {}, body, as } = request;
  const url = new URL(server.pathname.replace(/\/$/, '') + path, server.origin);
  for (const [key, value] of Object.entries(query)) if (value) url.searchParams.set(key, value);
  const payload = body && Buffer.from(JSON.stringify(body));
  const headers = {
    ...access.headers,
    accept: `${as ? `application/json;as=${as};g=meta.k8s.io;v=v1,` : ''}application/json`,
    'user-agent': 'sluice',
    ...(payload && {
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': payload.length,
    }),
  };
  return new Promise((resolve, reject) => {
    const protocol = isPlain(server) ? http : https;
    // A watch would keep one of the pool's connections for minutes.
    const agent = query['watch'] ? access.watchAgent : options.agent;
    const sent = protocol.request(url, { ...options, agent, method, headers, signal }, resolve);
    let answered = false;
    sent.once('response', () => (answered = true));
    sent.on('error', (error: NodeJS.ErrnoException) => {
      // The server may close an idle connection just as it is reused. Only a read is safe to repeat.
      const stale = !answered && sent.reusedSocket && error.code === 'ECONNRESET';
      if (stale && method === 'GET') resolve(exchange(access, request, signal));
      else reject(error);
    });
    sent.end(payload);
  });
}

function isPlain(server: URL): boolean {
  return server.protocol === 'http:';
}

function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    throw new Error('the reply is not JSON');
  }
}

function statusMessage(body: string): string | undefined {
  try {
    return failure.parse(JSON.parse(body)).message;
  } catch {
    return undefined;
  }
}
