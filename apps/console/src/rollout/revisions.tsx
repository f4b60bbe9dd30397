import type { Moment } from '@sluice/client';
import type { RevisionStatus } from '@sluice/domain';
import type { VNode } from 'preact';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { TrafficBar } from '../parts/traffic-bar';
import { tagOf } from '../words';

type Revision = RevisionStatus | Moment['revisions'][number];

const MOST_PODS_DRAWN = 20;

export function Revisions({ revisions }: { revisions: readonly Revision[] }): VNode {
  const retired = revisions.filter(isRetired);
  return (
    <Card title="Revisions">
      {revisions.length === 0 && <p class="muted">No revision has been asked for yet.</p>}
      <ul class="revisions">
        {revisions
          .filter((revision) => !isRetired(revision))
          .map((revision) => (
            <Item key={revision.hash} revision={revision} />
          ))}
      </ul>
      {retired.length > 0 && (
        <p class="muted small">Kept with no pods: {retired.map(tagOf).join(', ')}</p>
      )}
    </Card>
  );
}

function isRetired({ role, pods, traffic }: Revision): boolean {
  const count = typeof pods === 'number' ? pods : pods.current + pods.desired;
  return role === 'old' && count === 0 && !traffic?.verified;
}

function Item({ revision }: { revision: Revision }): VNode {
  const { role, traffic } = revision;
  return (
    <li>
      <div class="row">
        <strong>{tagOf(revision)}</strong> <Badge word={role === 'old' ? 'leaving' : role} />{' '}
        <span class="muted small push">revision {revision.number}</span>
      </div>
      <code class="muted">{revision.images.join(', ')}</code>
      {role === 'waiting' && <p class="small">Recorded, and waiting for its turn to start.</p>}
      {!(role === 'waiting' && isRetired({ ...revision, role: 'old' })) && (
        <>
          {traffic && <TrafficBar {...traffic} />}
          <div class="row small">
            {traffic && <span>{`${traffic.written}% written, ${traffic.verified}% verified`}</span>}
            <Pods pods={revision.pods} />
          </div>
        </>
      )}
    </li>
  );
}

function Pods({ pods }: Pick<Revision, 'pods'>): VNode {
  if (typeof pods === 'number')
    return <span class="push">{`${pods} ${pods === 1 ? 'pod' : 'pods'} asked for`}</span>;
  const { desired, current, ready } = pods;
  const total = Math.max(desired, current);
  const leaving = current > desired ? `, ${current - desired} leaving` : '';
  return (
    <span class="pods push">
      {total <= MOST_PODS_DRAWN &&
        Array.from({ length: total }, (_, index) => (
          <i key={index} class={index < ready ? 'ready' : undefined} />
        ))}
      <span>{total === 0 ? 'no pods' : `${ready}/${total} pods ready${leaving}`}</span>
    </span>
  );
}
