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
