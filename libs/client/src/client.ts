import type { RolloutId, RolloutStatus } from '@sluice/domain';
import type {
  ApplyReply,
  ApplyRequest,
  CommandBodies,
  CommandReply,
  HistoryEntry,
  HistoryPage,
  Problem,
} from './messages';

export const DEFAULT_PORT = 7466;

export interface ClientOptions {
  readonly server: string;
  /** Who the history will name. */
  readonly actor?: string;
  readonly source?: 'rest' | 'cli';
  readonly timeoutMs?: number;
}

export interface CallOptions {
  /** With one, a call whose reply was lost is safe to repeat. */
  readonly idempotencyKey?: string;
}

/** The server answered, and said no. */
export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

/** No answer came from Sluice. A command may still have been recorded. */
export class ServerUnreachable extends Error {}

export class SluiceClient {
  private readonly server: string;

  constructor(private readonly options: ClientOptions) {
    const url = URL.canParse(options.server) ? new URL(options.server) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
      throw new Error('the server must be an http or https URL, with no credentials in it');
    }
    this.server = url.origin + url.pathname.replace(/\/$/, '');
  }

  apply(request: ApplyRequest, options?: CallOptions): Promise<ApplyReply> {
    return this.call('/v1/apply', request, options);
  }

  command<Verb extends keyof CommandBodies>(
    id: RolloutId,
    verb: Verb,
    body: CommandBodies[Verb] & { readonly reason?: string },
    options?: CallOptions,
  ): Promise<CommandReply> {
    return this.call(`${rolloutPath(id)}/${verb}`, body, options);
  }

  status(id: RolloutId): Promise<RolloutStatus> {
    return this.call(rolloutPath(id));
  }

  /** Without a namespace, all of them. */
  async list(namespace?: string): Promise<readonly RolloutStatus[]> {
    const path = namespace === undefined ? '/v1/rollouts' : rolloutsPath(namespace);
    return (await this.call<{ items: RolloutStatus[] }>(path)).items;
  }

  /** Oldest first, a page at a time. */
  async *history(id: RolloutId): AsyncGenerator<HistoryEntry> {
    for (let query = ''; ;) {
      const page = await this.call<HistoryPage>(`${rolloutPath(id)}/history${query}`);
      yield* page.items;
      if (page.nextCursor === undefined) return;
      query = `?cursor=${encodeURIComponent(page.nextCursor)}`;
    }
  }

  private async call<Reply>(path: string, body?: object, call: CallOptions = {}): Promise<Reply> {
    const { actor, source, timeoutMs = 60_000 } = this.options;
    const headers = new Headers(body && { 'content-type': 'application/json' });
    if (actor) headers.set('sluice-actor', encodeURIComponent(actor));
    if (source) headers.set('sluice-source', source);
    if (call.idempotencyKey) headers.set('idempotency-key', call.idempotencyKey);

    let response: Response;
    let text: string;
    try {
      response = await fetch(this.server + path, {
        method: body ? 'POST' : 'GET',
        headers,
        body: body && JSON.stringify(body),
        redirect: 'manual',
        signal: AbortSignal.timeout(timeoutMs),
      });
      text = await response.text();
    } catch (error) {
      throw new ServerUnreachable(`cannot reach the server at ${this.server}: ${rootCause(error)}`);
    }
    const type = response.headers.get('content-type') ?? '';
    if (type.startsWith('application/problem+json'))
      throw new ApiError(JSON.parse(text) as Problem);
    if (response.ok && type.startsWith('application/json')) return JSON.parse(text) as Reply;
    throw new ServerUnreachable(
      `${this.server} does not answer as Sluice: HTTP ${response.status}`,
    );
  }
}

function rolloutsPath(namespace: string): string {
  return `/v1/namespaces/${segment(namespace)}/rollouts`;
}

function rolloutPath({ namespace, name }: RolloutId): string {
  return `${rolloutsPath(namespace)}/${segment(name)}`;
}

/** No escaping keeps `.` and `..` from being read as steps in a path. */
function segment(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw new Error(`"${name}" is not a valid name`);
  return encodeURIComponent(name);
}

function rootCause(error: unknown): string {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.cause === undefined ? error.message : rootCause(error.cause);
}
