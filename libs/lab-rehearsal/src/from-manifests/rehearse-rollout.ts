import type { Player } from '../scenario/player';
import { attempt, rehearse, type RehearsalOptions, type Verdict } from '../scenario/rehearse';
import type { OpenStage } from '../scenario/stage';
import { refusalIn, secondsSince } from '../scenario/transcript';
import { ACTS } from './acts';
import type { Rehearsal } from './load';
import { versionName } from './pods';
import { Releases } from './releases';

export interface PlayedAct {
  readonly act: string;
  readonly dropped: number;
  readonly seconds: number;
  /** What it did, in words. */
  readonly outcome: string;
}

export interface RolloutVerdict extends Verdict, Pick<Rehearsal, 'madeUp' | 'changed'> {
  /** Those that reached their end. */
  readonly acts: readonly PlayedAct[];
}

/** Plays every act, unless the manifests have a fault. Rejects only if no stage can be opened. */
export async function rehearseRollout(
  rehearsal: Rehearsal,
  open: OpenStage,
  options: RehearsalOptions = {},
): Promise<RolloutVerdict> {
  const { scenario, madeUp, changed, faults } = rehearsal;
  const acts: PlayedAct[] = [];
  if (faults.length > 0) {
    const counts = { requests: 0, dropped: 0, doomed: 0, seconds: 0, awsCalls: 0 };
    const verdict = { scenario: scenario.name, passed: false, ...counts, failures: faults };
    return { ...verdict, madeUp: [], changed: [], acts };
  }
  const verdict = await rehearse(scenario, open, options, (player) =>
    playActs(rehearsal, player, acts),
  );
  return { ...verdict, madeUp, changed, acts };
}

async function playActs(
  rehearsal: Rehearsal,
  player: Player,
  played: PlayedAct[],
): Promise<string | undefined> {
  const { world, judge } = player;
  const releases = new Releases(player, rehearsal.spec);
  let failure =
    unreached(rehearsal, player) ?? (await attempt('setting up', releases.finish(versionName(1))));
  for (const [act, play] of Object.entries(ACTS)) {
    if (failure) break;
    const [start, before] = [world.clock.now(), judge.load.counts.dropped];
    world.note(() => `SCRIPT ${act}`);
    const playing = play(releases).then((outcome) => {
      const seconds = Number(secondsSince(start, world.clock.now()));
      played.push({ act, dropped: judge.load.counts.dropped - before, seconds, outcome });
    });
    failure = await attempt(act, playing);
  }
  return failure;
}

/** A route that its router refuses carries no request, and so would drop none. */
function unreached({ services }: Rehearsal, { world, judge }: Player): string | undefined {
  const legs = judge.entrances.all().flatMap(({ route }) => route?.legs ?? []);
  const service = services.find((name) => !legs.some(({ lane }) => lane.service === name));
  if (!service) return undefined;
  return `setting up: no request reaches Service ${service}${refusalIn(world)}`;
}
