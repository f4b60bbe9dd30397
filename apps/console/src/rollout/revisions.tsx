import type { Moment, Status } from '@sluice/client';
import type { VNode } from 'preact';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { shareByPods, TrafficBar } from '../parts/traffic-bar';
import { counted } from '../words';

type Revision = (Status | Moment)['revisions'][number];

const MOST_PODS_DRAWN = 20;

export function Revisions({ rollout }: { rollout: Status | Moment }): VNode {
  const revisions: readonly Revision[] = rollout.revisions;
  const retired = revisions.filter(isRetired);
  return (
    <Card title="Revisions">
      {revisions.length === 0 && <p class="muted">No revision has been asked for yet.</p>}
      <ul class="revisions">
        {revisions
          .filter((revision) => !isRetired(revision))
          .map((revision) => (
            <Item key={revision.hash} revision={revision} share={shareByPods(revision, rollout)} />
          ))}
      </ul>
      {retired.length > 0 && (
        <p class="muted small">
          Kept with no pods: {retired.map((each) => each.displayName).join(', ')}
        </p>
      )}
    </Card>
  );
}

function isRetired({ role, pods, traffic }: Revision): boolean {
  const count = typeof pods === 'number' ? pods : pods.current + pods.desired;
  return role === 'old' && count === 0 && !traffic?.verified;
}

function Item({ revision, share }: { revision: Revision; share: number | undefined }): VNode {
  const { role, traffic, services } = revision;
  const isPreview = services && role === 'canary';
  return (
    <li>
      <div class="row">
        <strong>{revision.displayName}</strong>{' '}
        {!isPreview && <Badge word={role === 'old' ? 'leaving' : role} />}{' '}
        {services?.active ? <Badge word="active" /> : isPreview && <Badge word="preview" />}{' '}
        <span class="muted small push">revision {revision.number}</span>
      </div>
      <code class="muted">{revision.images.join(', ')}</code>
      {services?.active && <p class="small">The active Service {services.active} selects it.</p>}
      {services?.preview && !services.active && (
        <p class="small">Only the preview Service {services.preview} selects it.</p>
      )}
      {role === 'waiting' && <p class="small">Recorded, and waiting for its turn to start.</p>}
      {!(role === 'waiting' && isRetired({ ...revision, role: 'old' })) && (
        <>
          {traffic && <TrafficBar {...traffic} />}
          {share !== undefined && <TrafficBar written={share} verified={share} />}
          <div class="row small">
            {share !== undefined && <span>About {share}%, by its pods</span>}
            {traffic && <span>{`${traffic.written}% written, ${traffic.verified}% verified`}</span>}
            <Pods pods={revision.pods} />
          </div>
        </>
      )}
    </li>
  );
}

export function Pods({ pods }: Pick<Revision, 'pods'>): VNode {
  if (typeof pods === 'number') return <span class="push">{counted(pods, 'pod')} asked for</span>;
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
