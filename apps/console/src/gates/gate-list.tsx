import type { ClosedGate, Status, TrainStatus } from '@sluice/client';
import type { VNode } from 'preact';
import { ActionButton, type Choosing } from '../actions/actions';
import type { Dialog } from '../actions/dialog';
import { Badge } from '../parts/badge';
import { approveStage, overrideStage, type StageRef } from '../trains/stage-dialogs';
import { dayAndClock, listed } from '../words';
import { gatesHolding } from './closed-gates';
import { approveRevision, overrideRevision } from './rollout-dialogs';

/** Those of each revision that is held. */
export function RolloutGates(choosing: Choosing<Status>): VNode {
  const { status } = choosing;
  return (
    <>
      {status.revisions
        .filter((revision) => gatesHolding(status, revision.number).length > 0)
        .map((revision) => (
          <div key={revision.hash} class="held">
            <p>
              <strong>{revision.displayName}</strong>{' '}
              <span class="muted small">
                revision {revision.number}, {revision.images.join(', ')}
              </span>
            </p>
            <GateList
              gates={gatesHolding(status, revision.number)}
              approval={({ name }) => approveRevision(revision.number, name)}
              override={overrideRevision(revision.number)}
              {...choosing}
            />
          </div>
        ))}
    </>
  );
}

export function StageGates({
  at,
  gates,
  ...choosing
}: Choosing<TrainStatus> & { at: StageRef; gates: readonly ClosedGate[] }): VNode {
  return (
    <div class="held">
      <GateList
        gates={gates}
        approval={({ name }) => approveStage(at, name)}
        override={overrideStage(at)}
        {...choosing}
      />
    </div>
  );
}

interface Props<State> extends Choosing<State> {
  readonly gates: readonly ClosedGate[];
  readonly approval: (gate: ClosedGate) => Dialog<State>;
  readonly override: Dialog<State>;
}

function GateList<State>({ gates, approval, override, ...choosing }: Props<State>): VNode {
  return (
    <>
      <ul class="gates">
        {gates.map((gate) => (
          <li key={`${gate.kind} ${gate.name}`}>
            <Gate {...gate} />
            {gate.approvals && <ActionButton dialog={approval(gate)} {...choosing} />}
          </li>
        ))}
      </ul>
      <ActionButton dialog={override} {...choosing} />
    </>
  );
}

function Gate({ kind, name, reason, opensAt, approvals }: ClosedGate): VNode {
  return (
    <div>
      <strong>{name}</strong> <span class="muted small">{kind}</span> <Badge word="closed" />
      <p class="small">{reason}</p>
      {opensAt !== undefined && (
        <p class="muted small">It opens on {dayAndClock(opensAt)}, your time.</p>
      )}
      {!!approvals?.by.length && <p class="muted small">Approved by {listed(approvals.by)}.</p>}
    </div>
  );
}
