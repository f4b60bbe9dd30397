import { formatNamespace, type RolloutStatus } from '@sluice/domain';
import type { VNode } from 'preact';
import { Standing } from '../parts/badge';
import { shareByPods, TrafficBar } from '../parts/traffic-bar';
import { rolloutHref } from '../rollout-ref';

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
        <div class="muted small">{formatNamespace(rollout)}</div>
      </th>
      <td>
        <Standing status={rollout} />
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
  const names = [stable, canary].flatMap((each) => each?.displayName ?? []);
  const share = canary && shareByPods(canary, rollout);
  return (
    <>
      <code>{names.join(' → ')}</code>
      {waiting && <span class="muted small"> · {waiting.displayName} waits</span>}
      {moving?.traffic && (
        <>
          <TrafficBar {...moving.traffic} />
          <div class="muted small">
            {moving.traffic.verified}% verified on {moving.displayName}
          </div>
        </>
      )}
      {share !== undefined && (
        <>
          <TrafficBar written={share} verified={share} />
          <div class="muted small">
            About {share}% on {canary?.displayName}, by its pods
          </div>
        </>
      )}
      {rollout.experiment && <div class="muted small">Experiment: {rollout.experiment.phase}</div>}
    </>
  );
}
