import type { RolloutSpec } from './spec';

export type Command =
  | { readonly type: 'apply'; readonly spec: RolloutSpec }
  /** The container `*` means all of them. */
  | { readonly type: 'setImage'; readonly container: string; readonly image: string }
  | { readonly type: 'scale'; readonly replicas: number }
  | { readonly type: 'promote' }
  | { readonly type: 'promoteFull' }
  | { readonly type: 'pause' }
  | { readonly type: 'abort' }
  | { readonly type: 'retry' }
  | { readonly type: 'undo'; readonly toRevision?: number }
  /** Replaces the pods created before `delayMs` from now. */
  | { readonly type: 'restart'; readonly delayMs: number }
  /** Brings the rollout to rest, then stops managing it. Its pods keep serving. */
  | { readonly type: 'remove' }
  /** An admin's word that the routers do what Sluice wrote, for a wait that cannot end. */
  | { readonly type: 'attest' };

/** Every outcome is in the log, except a refusal for a rollout that has no stream. */
export type Outcome =
  | { readonly result: 'accepted'; readonly message: string }
  | { readonly result: 'unchanged'; readonly message: string }
  | { readonly result: 'refused'; readonly code: RefusalCode; readonly message: string };

/** HTTP 404, 422 and 409. */
export type RefusalCode = 'not-found' | 'invalid' | 'conflict';
