import { type Phase, type RolloutId } from '@sluice/domain';
import type { Grant } from './replies';

/** The body of each command, by the last segment of its path. Each may also have a `reason`. */
export interface CommandBodies {
  'set-image': { readonly container: string; readonly image: string; readonly override?: boolean };
  scale: { readonly replicas: number };
  promote: { readonly full?: boolean; readonly revision?: number };
  pause: { readonly revision?: number };
  resume: object;
  abort: { readonly revision?: number };
  retry: object;
  undo: { readonly toRevision?: number };
  rollback: { readonly toRevision?: number };
  restart: { readonly delayMs?: number };
  remove: object;
  freeze: FreezeRequest;
  unfreeze: object;
  override: { readonly reason: string; readonly approvals?: boolean; readonly revision?: number };
  approve: { readonly revision: number; readonly gate?: string };
  attest: { readonly reason: string; readonly wait: string };
}

export interface InCluster {
  /** Absent: the default cluster. In a filter, `*` is every one that the caller may see. */
  readonly cluster?: string;
}

/** The same for a run of a train. */
export interface RunCommandBodies {
  abort: { readonly hold?: boolean };
  skip: RolloutId & { readonly reason: string };
  approve: { readonly stage: string; readonly gate?: string };
  override: { readonly stage: string; readonly reason: string; readonly approvals?: boolean };
}

export interface ApplyRequest extends InCluster {
  readonly manifests: readonly { readonly file: string; readonly text: string }[];
  /** For Rollouts that name none. One that names another is refused. */
  readonly namespace?: string;
  readonly reason?: string;
}

export interface FreezeRequest {
  readonly reason: string;
  /** RFC 3339. */
  readonly until?: string;
}

export interface TokenRequest {
  readonly name: string;
  readonly grants: readonly Grant[];
  readonly expiresInSeconds?: number;
  readonly reason?: string;
}

export interface RevokeRequest {
  /** Also revoke every token that it has issued, itself or through others. */
  readonly revokeIssued?: boolean;
  readonly reason?: string;
}

export interface RolloutFilter extends InCluster {
  readonly namespace?: string;
  readonly phase?: Phase;
  readonly image?: string;
}

export interface Paging {
  readonly cursor?: string;
  readonly limit?: number;
}

export interface FleetFilter extends Paging, InCluster {
  /** Words, each of which is part of its namespace, its name or an image in play. */
  readonly search?: string;
  readonly gated?: boolean;
  readonly phase?: Phase;
}

export interface AuditFilter extends InCluster {
  readonly namespace?: string;
  readonly name?: string;
  readonly actor?: string;
  /** Part of an image of the revision that the event is about. */
  readonly image?: string;
  readonly type?: string;
  /** From this time on, and before that one. RFC 3339. */
  readonly since?: string;
  readonly until?: string;
}

export interface DeliveryFilter extends Omit<AuditFilter, 'actor' | 'image' | 'type'> {
  readonly by?: 'rollout' | 'namespace';
}

export interface ShadowFilter extends Paging, InCluster {
  /** An RFC 3339 time. */
  readonly since?: string;
}

/** With no namespace, the objects of all that the caller may see. */
export interface HandoverRequest extends Paging, InCluster {
  readonly namespace?: string;
  readonly name?: string;
  readonly selector?: string;
  readonly dryRun?: boolean;
  readonly reason?: string;
  readonly to?: string;
  readonly toDeployment?: boolean;
}
