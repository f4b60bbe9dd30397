import type { Moment, Status } from '@sluice/client';
import type { ComponentChildren, VNode } from 'preact';
import { Pending } from '../parts/states';
import { Analysis } from './analysis';
import { DeliveryFigures } from './delivery';
import { Experiment } from './experiment';
import { Headline } from './headline';
import { Releases } from './releases';
import { Revisions } from './revisions';
import { Steps } from './steps';
import { Traffic } from './traffic';
import type { RolloutRecord } from './use-record';

interface Props {
  readonly shown: Status | Moment;
  /** The same as `shown`, when that is in the past. */
  readonly moment: Moment | undefined;
  readonly isRemoved: boolean;
  readonly record: RolloutRecord;
  readonly goTo: (version: number) => void;
  /** What goes under the headline. */
  readonly children?: ComponentChildren;
}

export function Overview({ shown, moment, isRemoved, record, goTo, children }: Props): VNode {
  const releases = record.releases.data?.items;
  return (
    <>
      <Headline shown={shown} moment={moment} isRemoved={isRemoved} releases={releases ?? []} />
      {children}
      <div class="columns">
        <div class="stack wide">
          {shown.experiment && <Experiment experiment={shown.experiment} isPast={!!moment} />}
          {releases ? (
            <>
              <Traffic
                releases={releases}
                moment={moment}
                hasRouter={shown.revisions.some(({ traffic }) => traffic)}
              />
              <Analysis releases={releases} analyses={shown.analyses} moment={moment} />
            </>
          ) : (
            <Pending query={record.releases} what="the releases" />
          )}
        </div>
        <div class="stack narrow">
          <Revisions rollout={shown} />
          <Steps {...shown} />
          {!moment && <DeliveryFigures query={record.delivery} />}
        </div>
        {releases && <Releases record={record} at={moment?.version} goTo={goTo} />}
      </div>
    </>
  );
}
