import type { RunStatus, TrainEntry, TrainStatus } from '@sluice/client';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Actions } from '../actions/actions';
import { Confirmation } from '../actions/confirmation';
import type { Chosen } from '../actions/dialog';
import { isPassing } from '../errors';
import { StageGates } from '../gates/gate-list';
import { RunStanding, TONES } from '../parts/badge';
import { Page } from '../parts/page';
import { Pending, Reconnecting } from '../parts/states';
import { momentIn, type PageProps } from '../route';
import { useApi } from '../use-api';
import { dayAndClock, listed } from '../words';
import { trainHref } from './address';
import { Diagram } from './diagram';
import { abortRun, startRun } from './run-dialogs';
import { Runs, RunScrubber, Timeline } from './run-history';
import { currentRunOf } from './runs';
import { entryAt, useRun } from './use-run';

const POLL_MS = 1000;

export function TrainPage({ name, params, setParams }: PageProps & { name: string }): VNode {
  const live = useApi(['train', name], (client) => client.train(name), POLL_MS);
  const train = live.data;
  const number = Number(params.run) || (train && currentRunOf(train)?.number);
  const at = momentIn(params);
  const { shown, history } = useRun(name, live, number, at);
  const [run, entries] = [shown.data?.run, history.data];
  const moment = entryAt(entries ?? [], shown.data?.at);
  const [chosen, choose] = useState<Chosen<TrainStatus>>();
  const goTo = (version?: number): void =>
    setParams({ run: number?.toString(), at: version?.toString() });
  const replaying = entries && { entries, current: entryAt(entries, at), goTo };
  const dialogs = run ? [abortRun(run.number), startRun] : [startRun];
  return (
    <Page
      title={name}
      above={
        <nav class="trail muted" aria-label="Breadcrumb">
          <a href="#/trains">Trains</a>
        </nav>
      }
      beside={run && <RunStanding run={run} />}
      tools={!at && train && <Actions dialogs={dialogs} status={train} choose={choose} />}
    >
      <Reconnecting query={live} />
      {run && <Headline run={run} isPast={!!at} moment={moment} />}
      {run || (train && !number) ? (
        <>
          <Diagram
            train={train}
            run={run}
            at={moment?.at}
            freezes={at || run?.endedAt ? undefined : train?.freezes}
            closedGatesOf={({ name: stage, gates }) =>
              train &&
              run && (
                <StageGates
                  status={train}
                  at={{ run: run.number, stage }}
                  gates={gates}
                  choose={choose}
                />
              )
            }
          />
          <div class="columns">
            <div class="stack wide">
              {replaying ? (
                <Timeline {...replaying} />
              ) : (
                run && <Pending query={history} what="the timeline" />
              )}
            </div>
            <div class="stack narrow">{train && <Runs train={train} shown={run} />}</div>
          </div>
        </>
      ) : (
        <Pending query={number ? shown : live} what={number ? 'the run' : 'the train'}>
          {train && shown.error && !isPassing(shown.error) ? (
            <a href={trainHref(name)}>Show the train as it is now</a>
          ) : undefined}
        </Pending>
      )}
      {replaying && (
        <RunScrubber {...replaying} isOffline={!!live.error && isPassing(live.error)} />
      )}
      {chosen && <Confirmation {...chosen} live={train} onClose={() => choose(undefined)} />}
    </Page>
  );
}

function Headline({
  run,
  isPast,
  moment,
}: {
  run: RunStatus;
  isPast: boolean;
  moment: TrainEntry | undefined;
}): VNode {
  return (
    <section class={`headline ${isPast ? 'past' : TONES[run.phase]}`} aria-label="Status">
      {isPast && (
        <p class="eyebrow">Replay{moment && `: as it was on ${dayAndClock(moment.at)}`}</p>
      )}
      <p class="sentence text">
        Run {run.number}: {moment?.summary ?? run.message}
      </p>
      <p>
        {listed(run.images)}, requested by {run.by}
      </p>
    </section>
  );
}
