import type { RevisionStatus } from '@sluice/domain';
import type { VNode } from 'preact';

/** Solid as far as written and verified agree, and shaded where they do not. */
export function TrafficBar({ written, verified }: NonNullable<RevisionStatus['traffic']>): VNode {
  return (
    <span class="bar" aria-hidden="true">
      <i class="agreed" style={{ width: `${Math.min(written, verified)}%` }} />
      <i class="gap" style={{ width: `${Math.abs(written - verified)}%` }} />
    </span>
  );
}

interface Sharing {
  readonly traffic?: object;
  /** In a replay, those that were asked for. */
  readonly pods: number | { readonly ready: number };
}

/** Percent. With no router, a canary's Service spreads the requests evenly over all ready pods. */
export function shareByPods(
  revision: Sharing,
  { strategy, revisions }: { readonly strategy: string; readonly revisions: readonly Sharing[] },
): number | undefined {
  const countOf = ({ pods }: Sharing): number => (typeof pods === 'number' ? pods : pods.ready);
  const total = revisions.reduce((sum, each) => sum + countOf(each), 0);
  if (strategy !== 'canary' || revision.traffic || total === 0) return undefined;
  return Math.round((100 * countOf(revision)) / total);
}
