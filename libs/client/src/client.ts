import type { RolloutId } from '@sluice/domain';
import {
  type Acknowledgement,
  type ApplyReply,
  type AuditPage,
  type ClusterSummary,
  type CommandReply,
  type Delivery,
  type Diff,
  type Drain,
  type Fleet,
  type HandoverPage,
  type HandoverReply,
  type HistoryEntry,
  type IdentityProvider,
  type IssuedToken,
  type Moment,
  type NamespaceFreeze,
  type NamespaceReply,
  type Outcome,
  type Outline,
  type Page,
  type Principal,
  type Problem,
  type RevokedToken,
  type RunStatus,
  type ShadowReleasePage,
  type ShadowReport,
  type Status,
  type TimelinePage,
  type Token,
  type TrainEntry,
  type TrainReply,
  type TrainStatus,
  type Verification,
} from './replies';
import {
  type ApplyRequest,
  type AuditFilter,
  type CommandBodies,
  type DeliveryFilter,
  type FleetFilter,
  type FreezeRequest,
  type HandoverRequest,
  type InCluster,
  type Paging,
  type RevokeRequest,
  type RolloutFilter,
  type RunCommandBodies,
  type ShadowFilter,
  type TokenRequest,
} from './requests';

export const DEFAULT_PORT = 7466;
export const MAX_REASON_LENGTH = 1000;
/** The server checks and records one Rollout at a time, so hundreds can take over the usual minute. */
const APPLY_TIMEOUT_MS = 600_000;

export interface ClientOptions {
  readonly server: string;
  /** An API token or an OIDC token. A function is asked before each call, so that it can renew one. */
  readonly token?: string | (() => Promise<string>);
  readonly source?: 'rest' | 'cli' | 'console';
  readonly timeoutMs?: number;
}

export interface CallOptions {
  /** With one, a call whose reply was lost is safe to repeat. */
  readonly idempotencyKey?: string;
  /** The command is refused if the rollout has been changed since this version. */
  readonly ifVersion?: number;
  /** 0 is no limit. */
  readonly timeoutMs?: number;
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
    if (typeof options.token === 'string') checkToken(options.token);
    this.server = url.origin + url.pathname.replace(/\/$/, '');
  }

  apply(request: ApplyRequest, options?: CallOptions): Promise<ApplyReply> {
    const timeoutMs = options?.timeoutMs ?? this.options.timeoutMs ?? APPLY_TIMEOUT_MS;
    return this.call('/v1/apply', request, { ...options, timeoutMs });
  }

  command<Verb extends keyof CommandBodies>(
    id: RolloutId,
    verb: Verb,
    body: CommandBodies[Verb] & { readonly reason?: string; readonly ifRequestVersion?: number },
    options?: CallOptions,
  ): Promise<CommandReply> {
    return this.call(`${rolloutPath(id)}/${verb}`, { ...body, cluster: id.cluster }, options);
  }

  handOver(
    id: RolloutId,
    direction: 'adopt' | 'disown',
    request: Pick<HandoverRequest, 'dryRun' | 'reason' | 'to' | 'toDeployment'> = {},
  ): Promise<HandoverReply> {
    return this.call(`${rolloutPath(id)}/${direction}`, { ...request, cluster: id.cluster });
  }

  handOverFleet(direction: 'adopt' | 'disown', request: HandoverRequest): Promise<HandoverPage> {
    return this.call(`/v1/${direction}`, request);
  }

  status(id: RolloutId): Promise<Status> {
    return this.call(rolloutQuery(id, ''));
  }

  /** What has become of the revision that was asked for at a command's version, or of an image. */
  outcome(id: RolloutId, of: number | { readonly image: string }): Promise<Outcome> {
    const query = typeof of === 'number' ? { version: of } : of;
    return this.call(rolloutQuery(id, '/outcome', query));
  }

  /** Whether the traffic has left what was being withdrawn at a command's version. */
  drain(id: RolloutId, version: number): Promise<Drain> {
    return this.call(rolloutQuery(id, '/drain', { version }));
  }

  async list(filter: RolloutFilter = {}): Promise<readonly Status[]> {
    const statuses = [];
    for await (const status of this.paged<Status>('/v1/rollouts', filter)) statuses.push(status);
    return statuses;
  }

  /** Oldest first, a page at a time. */
  history(id: RolloutId, afterVersion = 0): AsyncGenerator<HistoryEntry> {
    return this.paged(`${rolloutPath(id)}/history`, { cluster: id.cluster }, String(afterVersion));
  }

  fleet(filter: FleetFilter = {}): Promise<Fleet> {
    return this.call(withQuery('/v1/fleet', filter));
  }

  /** Newest first. */
  releases(id: RolloutId, paging: Paging & { readonly at?: string } = {}): Promise<TimelinePage> {
    return this.call(rolloutQuery(id, '/releases', paging));
  }

  outline(id: RolloutId): Promise<Outline> {
    return this.call(rolloutQuery(id, '/outline'));
  }

  /** A moment is a version or an RFC 3339 time. By default it is now. */
  replay(id: RolloutId, at?: string): Promise<Moment> {
    return this.call(rolloutQuery(id, '/replay', { at }));
  }

  diff(id: RolloutId, from: string, to?: string): Promise<Diff> {
    return this.call(rolloutQuery(id, '/diff', { from, to }));
  }

  /** Newest first. */
  audit(filter: AuditFilter & Paging = {}): Promise<AuditPage> {
    return this.call(withQuery('/v1/audit', filter));
  }

  /** Oldest first. The body breaks off with an error if the server cannot finish it. */
  async exportAudit(filter: AuditFilter & { readonly format: 'jsonl' | 'csv' }): Promise<Response> {
    const response = await this.send(withQuery('/v1/audit/export', filter), { timeoutMs: 0 });
    return response.ok ? response : this.read(response);
  }

  verifyAudit(head?: string): Promise<Verification> {
    return this.call(withQuery('/v1/audit/verify', { head }), undefined, { timeoutMs: 0 });
  }

  acknowledgeRestore(request: { readonly reason: string }): Promise<Acknowledgement> {
    return this.call('/v1/audit/acknowledge', request);
  }

  rebuildAudit(): Promise<{ readonly events: number }> {
    return this.call('/v1/audit/rebuild', {}, { timeoutMs: 0 });
  }

  async delivery(filter: DeliveryFilter = {}): Promise<readonly Delivery[]> {
    return (await this.call<Page<Delivery>>(withQuery('/v1/delivery', filter))).items;
  }

  freezeNamespace(namespace: string, request: FreezeRequest & InCluster): Promise<NamespaceReply> {
    return this.call(`/v1/namespaces/${segment(namespace)}/freeze`, request);
  }

  unfreezeNamespace(
    namespace: string,
    request: InCluster & { readonly reason?: string } = {},
  ): Promise<NamespaceReply> {
    return this.call(`/v1/namespaces/${segment(namespace)}/unfreeze`, request);
  }

  async freezes(filter: InCluster = {}): Promise<readonly NamespaceFreeze[]> {
    return (await this.call<Page<NamespaceFreeze>>(withQuery('/v1/freezes', filter))).items;
  }

  /** Worst first. */
  shadowReport(filter: ShadowFilter & { readonly namespace?: string } = {}): Promise<ShadowReport> {
    return this.call(withQuery('/v1/shadow/report', filter));
  }

  /** Newest first. */
  shadowReleases(id: RolloutId, filter: ShadowFilter = {}): Promise<ShadowReleasePage> {
    return this.call(rolloutQuery(id, '/shadow', filter));
  }

  async clusters(): Promise<readonly ClusterSummary[]> {
    return (await this.call<Page<ClusterSummary>>('/v1/clusters')).items;
  }

  async trains(): Promise<readonly TrainStatus[]> {
    return (await this.call<Page<TrainStatus>>('/v1/trains')).items;
  }

  train(name: string): Promise<TrainStatus> {
    return this.call(trainPath(name));
  }

  /** With `at`, a version or an RFC 3339 time, as it was then. */
  run(train: string, run: number, at?: string): Promise<RunStatus> {
    return this.call(withQuery(`${trainPath(train)}/runs/${run}`, { at }));
  }

  /** Oldest first. */
  trainHistory(train: string, run?: number): AsyncGenerator<TrainEntry> {
    return this.paged(`${trainPath(train)}/history`, { run });
  }

  runTrain(
    train: string,
    request: { readonly images: readonly string[]; readonly reason?: string },
    options?: CallOptions,
  ): Promise<TrainReply> {
    return this.call(`${trainPath(train)}/runs`, request, options);
  }

  commandRun<Verb extends keyof RunCommandBodies>(
    train: string,
    run: number,
    verb: Verb,
    body: RunCommandBodies[Verb] & { readonly reason?: string },
    options?: CallOptions,
  ): Promise<TrainReply> {
    return this.call(`${trainPath(train)}/runs/${run}/${verb}`, body, options);
  }

  removeTrain(
    train: string,
    request: { readonly reason?: string } = {},
    options?: CallOptions,
  ): Promise<TrainReply> {
    return this.call(`${trainPath(train)}/remove`, request, options);
  }

  /** It needs no token. */
  async identityProviders(): Promise<readonly IdentityProvider[]> {
    return (await this.call<Page<IdentityProvider>>('/sign-in.json')).items;
  }

  whoami(): Promise<Principal> {
    return this.call('/v1/whoami');
  }

  issueToken(request: TokenRequest): Promise<IssuedToken> {
    return this.call('/v1/tokens', request);
  }

  revokeToken(id: string, request: RevokeRequest = {}): Promise<RevokedToken> {
    return this.call(`/v1/tokens/${segment(id)}/revoke`, request);
  }

  async tokens(): Promise<readonly Token[]> {
    return (await this.call<Page<Token>>('/v1/tokens')).items;
  }

  private async *paged<Item>(path: string, filter: object, cursor?: string): AsyncGenerator<Item> {
    do {
      const page: Page<Item> = await this.call(withQuery(path, { ...filter, limit: 1000, cursor }));
      yield* page.items;
      cursor = page.nextCursor;
    } while (cursor !== undefined);
  }

  private async call<Reply>(path: string, body?: object, call: CallOptions = {}): Promise<Reply> {
    return this.read(await this.send(path, call, body));
  }

  private async send(path: string, call: CallOptions, body?: object): Promise<Response> {
    const { token: given, source } = this.options;
    const token = checkToken((typeof given === 'function' ? await given() : given) ?? '');
    const timeoutMs = call.timeoutMs ?? this.options.timeoutMs ?? 60_000;
    const headers = new Headers(body && { 'content-type': 'application/json' });
    if (token) headers.set('authorization', `Bearer ${token}`);
    if (call.ifVersion !== undefined) headers.set('if-match', `"${call.ifVersion}"`);
    if (source) headers.set('sluice-source', source);
    if (call.idempotencyKey) headers.set('idempotency-key', call.idempotencyKey);
    return fetch(this.server + path, {
      method: body ? 'POST' : 'GET',
      headers,
      body: body && JSON.stringify(body),
      redirect: 'manual',
      signal: timeoutMs ? AbortSignal.timeout(timeoutMs) : undefined,
    }).catch(this.unreachable);
  }

  private async read<Reply>(response: Response): Promise<Reply> {
    const text = await response.text().catch(this.unreachable);
    const type = response.headers.get('content-type') ?? '';
    if (type.startsWith('application/problem+json'))
      throw new ApiError(JSON.parse(text) as Problem);
    if (response.ok && type.startsWith('application/json')) return JSON.parse(text) as Reply;
    throw new ServerUnreachable(
      `${this.server} does not answer as Sluice: HTTP ${response.status}`,
    );
  }

  private readonly unreachable = (error: unknown): never => {
    throw new ServerUnreachable(`cannot reach the server at ${this.server}: ${rootCause(error)}`);
  };
}

/** Otherwise the error for a bad header would quote it. */
function checkToken(given: string): string {
  // People copy a token together with the header's scheme.
  const token = given.replace(/^Bearer +/i, '');
  if (!/^[!-~]*$/.test(token)) throw new Error('the token has characters that none has');
  return token;
}

function withQuery(path: string, fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== '');
  return `${path}?${new URLSearchParams(given).toString()}`;
}

function rolloutQuery(id: RolloutId, path: string, fields: object = {}): string {
  return withQuery(rolloutPath(id) + path, { ...fields, cluster: id.cluster });
}

function rolloutPath({ namespace, name }: RolloutId): string {
  return `/v1/namespaces/${segment(namespace)}/rollouts/${segment(name)}`;
}

function trainPath(name: string): string {
  return `/v1/trains/${segment(name)}`;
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
