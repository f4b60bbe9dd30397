import type { Moment, Status, Timeline } from '@sluice/client';
import type { Freeze } from '@sluice/domain';
import type { VNode } from 'preact';
import { TONES } from '../parts/badge';
import { Memberships } from '../trains/memberships';
import { dayAndClock } from '../words';
import { Signed } from './decisions';

interface Props {
  readonly shown: Status | Moment;
  readonly moment: Moment | undefined;
  readonly isRemoved: boolean;
  readonly releases: readonly Timeline[];
}

export function Headline({ shown, moment, isRemoved, releases }: Props): VNode {
  const aborted = shown.revisions.find(({ role }) => role === 'aborted');
  const abort = releases
    .filter(({ hash }) => hash === aborted?.hash)
    .flatMap(({ entries }) => entries)
    .find(({ type, version }) => type === 'ReleaseAborted' && version <= shown.version);
  const isOwnFreeze = Boolean(moment) || 'ownFreeze' in shown;
  return (
    <section class={`headline ${moment ? 'past' : TONES[shown.phase]}`} aria-label="Status">
      {moment && (
        <p class="eyebrow">
          {isRemoved ? 'Sluice no longer manages this rollout. As' : 'Replay: as'} it was on{' '}
          {dayAndClock(moment.at)}
        </p>
      )}
      <p class="sentence text">{moment ? moment.summary : shown.message}</p>
      {abort && <Signed verb="Aborted" actor={abort.actor} reason={abort.reason} />}
      {shown.paused && (
        <p>The rollout is paused, so no release starts or moves on until it is resumed.</p>
      )}
      {shown.freeze && <p class="text">{describeFreeze(shown.freeze, isOwnFreeze)}</p>}
      {'runs' in shown && shown.runs && <Memberships runs={shown.runs} />}
    </section>
  );
}

function describeFreeze({ reason, until }: Freeze, isOwn: boolean): string {
  const what = isOwn ? 'Frozen' : 'Its namespace is frozen';
  return `${what}${until ? ` until ${dayAndClock(until)}` : ''}, so new releases wait: ${reason}`;
}
