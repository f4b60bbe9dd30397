import type { TranscriptEntry } from '@sluice/lab-world';
import {
  attempt,
  awaitConsequences,
  awaitRest,
  findingsOf,
  playScript,
  type RehearsalOptions,
  type Verdict,
} from '../scenario/rehearse';
import { interleave, secondsSince } from '../scenario/transcript';
import type { TrainScenario } from './load';
import { inTrainsWords } from './members';
import { type PlayedMember, TrainPlayer } from './player';
import type { OpenTrainStage, TrainStage } from './stage';

type Options = Pick<RehearsalOptions, 'transcript'>;

/** Plays a train's scenario with every member under requests and judged. Rejects only if no stage can be opened. */
export async function rehearseTrain(
  scenario: TrainScenario,
  open: OpenTrainStage,
  options: Options = {},
): Promise<Verdict> {
  const stage = await open(scenario);
  try {
    return await stage.run(perform(scenario, stage, options));
  } finally {
    await stage.close();
  }
}

async function perform(
  scenario: TrainScenario,
  stage: TrainStage,
  options: Options,
): Promise<Verdict> {
  const { clock } = stage;
  const player = new TrainPlayer(scenario, stage);
  const { members } = player;
  const notes: TranscriptEntry[] = [];
  const note = (describe: () => string): void => void notes.push({ at: clock.now(), describe });

  let failure = await attempt('setting up', player.setUp());
  const [start, callsBefore] = [clock.now(), stage.awsCalls()];
  if (!failure) {
    for (const {
      on,
      player: { judge },
    } of members) {
      judge.begin();
      judge.load.start((call) => on.send(call));
    }
    failure = await playScript(scenario.script, player, { note });
    if (failure)
      await Promise.all(
        members.map(({ player: { world, judge } }) => awaitConsequences(world, judge)),
      );
    failure ??= await unrestIn(members);
    await Promise.all(members.map(({ player: { judge } }) => judge.load.stop()));
  }
  const sum = (count: 'requests' | 'dropped' | 'doomed'): number =>
    members.reduce((total, { player: { judge } }) => total + judge.load.counts[count], 0);
  const failures = [
    ...(failure ? [failure] : []),
    ...members.flatMap(({ name, player: { judge } }) =>
      findingsOf(judge, start).map((finding) => `in ${name}, ${finding}`),
    ),
    ...(stage.findings?.() ?? []),
  ].map((text) => inTrainsWords(members, text));
  return {
    scenario: scenario.name,
    passed: failures.length === 0,
    requests: sum('requests'),
    dropped: sum('dropped'),
    doomed: sum('doomed'),
    seconds: Number(secondsSince(start, clock.now())),
    awsCalls: stage.awsCalls() - callsBefore,
    failures,
    ...(options.transcript && { transcript: await transcriptOf(stage, members, notes, start) }),
  };
}

async function unrestIn(members: readonly PlayedMember[]): Promise<string | undefined> {
  const waits = members.map(async ({ name, player: { world, judge } }) => {
    const unrest = await awaitRest(world, judge);
    return unrest && `in ${name}, ${unrest}`;
  });
  return (await Promise.all(waits)).find(Boolean);
}

async function transcriptOf(
  stage: TrainStage,
  members: readonly PlayedMember[],
  notes: readonly TranscriptEntry[],
  start: number,
): Promise<string[]> {
  const of = (name: string, entries: readonly TranscriptEntry[]): TranscriptEntry[] =>
    entries.map(({ at, describe }) => ({ at, describe: () => `${name}: ${describe()}` }));
  const histories = await Promise.all([
    stage.train.history().then(
      (entries) => of('train', entries),
      () => [],
    ),
    ...members.map(({ name, on }) =>
      on.controller.history().then(
        (entries) => of(name, entries),
        () => [],
      ),
    ),
  ]);
  const changes = members.flatMap(({ name, on }) => of(name, on.world.transcript));
  return interleave(start, [...notes, ...changes], histories.flat()).map((line) =>
    inTrainsWords(members, line),
  );
}
