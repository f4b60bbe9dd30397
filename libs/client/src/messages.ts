import type { ReleaseOutcome, Freeze, Phase, RolloutStatus, StepName } from '@sluice/domain';

/** The body of each command, by the last segment of its path. Each may also have a `reason`. */
export interface CommandBodies {
  'set-image': { readonly container: string; readonly image: string; readonly override?: boolean };
  scale: { readonly replicas: number };
  promote: { readonly full?: boolean; readonly revision?: number };
  pause: object;
  resume: object;
  abort: object;
  retry: object;
  undo: { readonly toRevision?: number };
  restart: { readonly delayMs?: number };
  remove: object;
  freeze: FreezeRequest;
  unfreeze: object;
  override: { readonly reason: string };
  attest: { readonly reason: string; readonly wait: string };
}

export type HandoverReply = Pick<CommandReply, 'namespace' | 'name' | 'result' | 'message'>;

export interface CommandReply {
  readonly namespace: string;
  readonly name: string;
  readonly result: 'accepted' | 'unchanged';
  readonly message: string;
  /** The stream's version once the command is in it. */
  readonly version: number;
  /** The number of the revision that is asked for. */
  readonly revision?: number | undefined;
}

export interface Outcome {
  readonly revision: number;
  readonly outcome: ReleaseOutcome;
  readonly message: string;
}

export interface WebhookReply {
  readonly message: string;
  readonly matches: readonly (Omit<CommandReply, 'result'> & {
    readonly result: CommandReply['result'] | 'refused';
  })[];
}

export interface RolloutFilter {
  readonly namespace?: string | undefined;
  readonly phase?: Phase | undefined;
  readonly image?: string | undefined;
}

export interface FreezeRequest {
  readonly reason: string;
  /** RFC 3339. */
  readonly until?: string | undefined;
}

export interface Status extends RolloutStatus {
  /** What `unfreeze` would lift. `freeze` is the namespace's instead, if that lasts longer. */
  readonly ownFreeze?: Freeze | undefined;
}

export interface NamespaceReply {
  readonly namespace: string;
  readonly result: CommandReply['result'];
  readonly freeze?: Freeze;
}

export interface Grant {
  readonly role: 'view' | 'deploy' | 'approve' | 'admin';
  /** Or `*`. */
  readonly namespace: string;
}

export interface Principal {
  readonly name: string;
  readonly grants: readonly Grant[];
  readonly expiresAt?: number | undefined;
}

export interface TokenRequest {
  readonly name: string;
  readonly grants: readonly Grant[];
  readonly expiresInSeconds?: number | undefined;
  readonly reason?: string | undefined;
}

/** Times are epoch milliseconds. */
export interface Token extends Principal {
  readonly id: string;
  readonly issuedBy: string;
  readonly issuedAt: number;
  readonly expiresAt: number;
  readonly revoked: boolean;
}

export interface RevokeRequest {
  /** Also revoke every token that it has issued, itself or through others. */
  readonly revokeIssued?: boolean | undefined;
  readonly reason?: string | undefined;
}

export interface RevokedToken extends Token {
  /** Every token that it has issued, itself or through others. */
  readonly issued: readonly Token[];
  /** Whether the record on the cluster has the revocations yet, so that a restore cannot undo them. */
  readonly recorded: boolean;
}

export interface ApplyRequest {
  readonly manifests: readonly { readonly file: string; readonly text: string }[];
  /** For Rollouts that name none. One that names another is refused. */
  readonly namespace?: string;
  readonly reason?: string;
}

export interface ApplyReply {
  readonly rollouts: readonly CommandReply[];
  readonly templates: readonly TemplateReply[];
  readonly warnings: readonly string[];
}

export interface TemplateReply {
  readonly kind: 'AnalysisTemplate' | 'ClusterAnalysisTemplate';
  readonly namespace?: string;
  readonly name: string;
  readonly result: 'accepted' | 'unchanged';
}

export interface HistoryEntry {
  readonly namespace: string;
  readonly name: string;
  /** Its place in the whole log. */
  readonly position: string;
  readonly version: number;
  /** RFC 3339. */
  readonly at: string;
  readonly type: string;
  readonly summary: string;
  readonly step?: StepName;
  readonly compensation: boolean;
  readonly actor: string;
  readonly source: string;
  readonly reason?: string;
  readonly data: unknown;
  readonly hash: string;
}

export interface Page<Item> {
  readonly items: readonly Item[];
  /** Pass it as `cursor` for the next page. Absent on the last. */
  readonly nextCursor?: string;
}

/** RFC 9457. */
export interface Problem {
  readonly title: string;
  readonly status: number;
  readonly code: string;
  readonly detail: string;
  readonly findings?: readonly {
    readonly severity: 'error' | 'warning';
    readonly file: string;
    readonly line: number;
    readonly column: number;
    readonly field: string;
    readonly message: string;
  }[];
}
