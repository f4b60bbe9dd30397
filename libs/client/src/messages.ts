import type { StepName } from '@sluice/domain';

/** The body of each command, by the last segment of its path. Each may also have a `reason`. */
export interface CommandBodies {
  'set-image': { readonly container: string; readonly image: string };
  scale: { readonly replicas: number };
  promote: { readonly full?: boolean };
  pause: object;
  abort: object;
  retry: object;
  undo: { readonly toRevision?: number };
  restart: { readonly delayMs?: number };
  remove: object;
  attest: { readonly reason: string };
}

export interface CommandReply {
  readonly namespace: string;
  readonly name: string;
  readonly result: 'accepted' | 'unchanged';
  readonly message: string;
  /** The stream's version once the command is in it. */
  readonly version: number;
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

export interface HistoryPage {
  readonly items: readonly HistoryEntry[];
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
