import type { RolloutStatus } from '@sluice/domain';
import type { VNode } from 'preact';
import { Badge } from '../parts/badge';
import { TrafficBar } from '../parts/traffic-bar';
import { rolloutHref } from '../route';
import { tagOf } from '../words';

export function FleetTable({ rollouts }: { rollouts: readonly RolloutStatus[] }): VNode {
  return (
    <div class="card flush">
      <table class="list fleet" aria-label="Rollouts, those that need attention first">
        <thead>
          <tr>
            <th scope="col">Rollout</th>
            <th scope="col">Phase</th>
            <th scope="col">Status</th>
            <th scope="col">Release</th>
          </tr>
        </thead>
        <tbody>
          {rollouts.map((rollout) => (
            <Row key={rolloutHref(rollout)} rollout={rollout} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Row({ rollout }: { rollout: RolloutStatus }): VNode {
  return (
    <tr>
      <th scope="row">
        <a href={rolloutHref(rollout)}>{rollout.name}</a>
        <div class="muted small">{rollout.namespace}</div>
      </th>
      <td>
        <Badge word={rollout.phase} /> {rollout.freeze && <Badge word="frozen" />}
      </td>
      <td>{rollout.message}</td>
      <td>
        <Release rollout={rollout} />
      </td>
    </tr>
  );
}

function Release({ rollout }: { rollout: RolloutStatus }): VNode {
  const [stable, canary, waiting] = ['stable', 'canary', 'waiting'].map((role) =>
    rollout.revisions.find((revision) => revision.role === role),
  );
  const leaving = rollout.revisions.find((each) => each !== stable && each.traffic?.verified);
  const moving = canary ?? leaving;
  const tags = [stable, canary].flatMap((each) => (each ? tagOf(each) : []));
  return (
    <>
      <code>{tags.join(' → ')}</code>
      {waiting && <span class="muted small"> · {tagOf(waiting)} waits</span>}
      {moving?.traffic && (
        <>
          <TrafficBar {...moving.traffic} />
          <div class="muted small">
            {moving.traffic.verified}% verified on {tagOf(moving)}
          </div>
        </>
      )}
    </>
  );
}
