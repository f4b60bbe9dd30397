import type { VNode } from 'preact';
import { trainHref } from './address';
import type { Membership } from './stopped-runs';

const STANDINGS: Partial<Record<Membership['phase'], string>> = {
  Queued: 'is queued',
  Stopping: 'is stopping',
};

/** The unfinished runs that a rollout is in. */
export function Memberships({ runs }: { runs: readonly Membership[] }): VNode {
  return (
    <>
      {runs.map(({ train, run, phase }) => (
        <p key={`${train} ${run}`}>
          It is a member of{' '}
          <a href={trainHref(train, { run: String(run) })}>
            run {run} of the train {train}
          </a>
          , which {STANDINGS[phase] ?? 'is under way'}.
        </p>
      ))}
    </>
  );
}
