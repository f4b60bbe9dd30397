import type { RunStatus, TrainStatus } from '@sluice/client';
import { formatRolloutId } from '@sluice/domain';
import type { ComponentChildren, VNode } from 'preact';
import { Badge, TONES } from '../parts/badge';
import { Card } from '../parts/card';
import { rolloutHref, type RolloutRef } from '../rollout-ref';
import { dayAndClock } from '../words';
import type { Stage } from './runs';

interface Props {
  readonly train: TrainStatus | undefined;
  /** With none, the train is shown as it is defined. */
  readonly run: RunStatus | undefined;
  /** The moment that is replayed, to which the members' links lead too. */
  readonly at: string | undefined;
  /** They are of now, so a run that is replayed or has ended is given none. */
  readonly freezes: TrainStatus['freezes'];
  readonly closedGatesOf: (stage: Stage) => ComponentChildren;
}

type Member = RolloutRef & Partial<Pick<Stage['members'][number], 'phase'>>;

export function Diagram({ train, run, at, freezes, closedGatesOf }: Props): VNode {
  const defined = train?.stages ?? [];
  return (
    <Card title="Stages">
      <ol class="stages">
        {(run?.stages ?? defined).map((each) => {
          const stage = 'phase' in each ? each : undefined;
          const members: readonly Member[] = 'phase' in each ? each.members : each.rollouts;
          const others = defined
            .find(({ name }) => name === each.name)
            ?.gates.filter(({ name }) => !stage?.gates.some((closed) => closed.name === name));
          return (
            <li
              key={each.name}
              class={`stage ${stage ? TONES[stage.phase] : 'plain'}`}
              aria-label={`Stage ${each.name}`}
            >
              <div class="card-head">
                <h3>{each.name}</h3>
                {stage && <Badge word={stage.phase} />}
              </div>
              {others?.map(({ kind, name }) => (
                <p key={name} class="gate small">
                  <strong>{name}</strong> <span class="muted">{kind} gate</span>
                </p>
              ))}
              {stage && stage.gates.length > 0 && <div class="gate">{closedGatesOf(stage)}</div>}
              <ul class="members">
                {members.map((member) => (
                  <li key={formatRolloutId(member)}>
                    <a href={rolloutHref(member, { at })}>{formatRolloutId(member)}</a>
                    {member.phase && <Badge word={member.phase} />}
                  </li>
                ))}
              </ul>
              {freezes
                ?.filter((freeze) => members.map(formatRolloutId).includes(formatRolloutId(freeze)))
                .map(({ reason, until, ...id }) => (
                  <p key={formatRolloutId(id)} class="small text">
                    <Badge word="frozen" /> A new release of {formatRolloutId(id)} waits
                    {until && ` until ${dayAndClock(until)}`}: {reason}
                  </p>
                ))}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
