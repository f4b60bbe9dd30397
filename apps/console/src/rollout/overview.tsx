import type { Moment, Status } from '@sluice/client';
import type { Freeze } from '@sluice/domain';
import type { VNode } from 'preact';
import { TONES } from '../parts/badge';
import { Pending } from '../parts/states';
import { dayAndClock } from '../words';
import { Analysis } from './analysis';
import { DeliveryFigures } from './delivery';
import { Releases } from './releases';
import { Revisions } from './revisions';
import { Steps } from './steps';
import { Traffic } from './traffic';
import type { RolloutRecord } from './use-record';

interface Props {
  readonly shown: Status | Moment;
  /** The same as `shown`, when that is in the past. */
  readonly moment: Moment | undefined;
  readonly record: RolloutRecord;
  readonly goTo: (version: number) => void;
}

export function Overview({ shown, moment, record, goTo }: Props): VNode {
  const releases = record.releases.data?.items;
  const isOwn = Boolean(moment) || 'ownFreeze' in shown;
  return (
    <>
      <section class={`headline ${moment ? 'past' : TONES[shown.phase]}`} aria-label="Status">
        {moment && <p class="eyebrow">Replay: as it was on {dayAndClock(moment.at)}</p>}
        <p class="sentence">{moment ? moment.summary : shown.message}</p>
        {shown.freeze && <p>{describeFreeze(shown.freeze, isOwn)}</p>}
      </section>
      <div class="columns">
        <div class="stack wide">
          {releases ? (
            <>
              <Traffic releases={releases} moment={moment} />
              <Analysis releases={releases} analyses={shown.analyses} moment={moment} />
            </>
          ) : (
            <Pending query={record.releases} what="the releases" />
          )}
        </div>
        <div class="stack narrow">
          <Revisions revisions={shown.revisions} />
          <Steps {...shown} />
          {!moment && <DeliveryFigures query={record.delivery} />}
        </div>
        {releases && <Releases record={record} at={moment?.version} goTo={goTo} />}
      </div>
    </>
  );
}

function describeFreeze({ reason, until }: Freeze, isOwn: boolean): string {
  const what = isOwn ? 'Frozen' : 'Its namespace is frozen';
  return `${what}${until ? ` until ${dayAndClock(until)}` : ''}, so new releases wait: ${reason}`;
}
