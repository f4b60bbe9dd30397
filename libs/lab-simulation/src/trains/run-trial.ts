import {
  decodeEvent,
  decodeTrainEvent,
  describeEvent,
  describeTrainEvent,
  formatRolloutId,
  isRolloutStream,
  parseRolloutId,
  TRAIN_STREAMS,
  type Rollout,
  type Train,
} from '@sluice/domain';
import type { StoredEvent } from '@sluice/event-store';
import { ModelClusters, VirtualClock } from '@sluice/lab-rehearsal';
import { isTerminating } from '@sluice/lab-world';
import { foldOne, foldTrain } from '@sluice/saga';
import { messageOf } from '@sluice/util';
import { FaultyNetwork } from '../faulty-network';
import { History } from './history';
import { violationsIn, type Evidence } from './judge';
import { TrainOperator } from './operator';
import type { TrainTrial } from './trial';

export interface TrainResult {
  readonly violation?:
    { readonly kind: 'rule' | 'stuck' | 'error'; readonly message: string } | undefined;
  readonly simulatedMs: number;
  readonly faults: number;
  readonly evidence: Evidence;
  transcript(): Promise<readonly string[]>;
}

const LOOK_EVERY_S = 10;
/** After that long with no event, a dependency is on an image that will never come. */
const QUIET_MS = 90_000;
/** Longer than the longest stall, for each of several workers in turn. */
const PATIENCE_MS = 3_600_000;

export async function runTrainTrial(trial: TrainTrial): Promise<TrainResult> {
  const { workers, members } = trial;
  const gates = trial.gates.map((gate) => ({ gate, selectors: [] }));
  const others = members.some(({ id }) => id.includes(':')) ? ['eu'] : [];
  const clock = new VirtualClock();
  const network = new FaultyNetwork(trial, clock, { note: () => undefined });
  const lab = new ModelClusters(others, { workers, network, gates, clock });
  const operator = new TrainOperator(trial, lab);
  const hadPod = watchPods(lab);
  const start = clock.now();
  let from = 0;

  async function play(): Promise<string | undefined> {
    await operator.applyMembers();
    await lab.wait(8 * members.length);
    await operator.applyGatesAndTrains();
    await lab.wait(1);
    from = lab.store.events.length;
    network.active = true;
    for (const move of trial.script) {
      await lab.wait(move.after / 1000);
      await operator.act(move);
    }
    await lab.wait(30);
    network.active = false;
    while (operator.pending > 0) await lab.wait(LOOK_EVERY_S);
    return seeThrough(trial, lab, operator, network);
  }

  const stuck = await lab.run(play);
  const evidence = { trial, history: new History(lab.store.events), hadPod };
  const [broken] = violationsIn(evidence, from);
  const [error] = lab.errors;
  const found = [
    error ? ({ kind: 'error', message: messageOf(error) } as const) : undefined,
    broken ? ({ kind: 'rule', message: broken } as const) : undefined,
    stuck ? ({ kind: 'stuck', message: stuck } as const) : undefined,
  ];
  return {
    violation: found.find(Boolean),
    simulatedMs: clock.now() - start,
    faults: network.injected,
    evidence,
    transcript: async () => transcriptOf(lab.store.events, start).slice(from),
  };
}

/** People approve what they are asked to. Resolves to what has not ended although they have. */
async function seeThrough(
  { trains, members }: TrainTrial,
  lab: ModelClusters,
  operator: TrainOperator,
  network: FaultyNetwork,
): Promise<string | undefined> {
  const deadline = lab.clock.now() + PATIENCE_MS;
  for (;;) {
    const runs = (await Promise.all(trains.map(({ name }) => lab.runsOf(name)))).flat();
    const statuses = await Promise.all(members.map(({ id }) => lab.status(parseRolloutId(id))));
    // An image of a run that has failed stays held, and says so.
    const isBusy = (status: (typeof statuses)[number]): boolean =>
      !!status?.revisions.some(({ role }) => role === 'canary' || role === 'waiting') &&
      !(status.currentStep === undefined && status.gates.some(({ kind }) => kind === 'train'));
    const [unended] = [...runs.filter(({ endedAt }) => !endedAt), ...statuses.filter(isBusy)];
    if (!unended && network.lateWrites === 0) return undefined;
    if (lab.clock.now() > deadline) return `it has not ended: ${unended?.message}`;
    const isQuiet = lab.clock.now() - (lab.store.events.at(-1)?.at ?? 0) > QUIET_MS;
    for (const held of await operator.held()) {
      if (held.kind === 'approval') for (const by of ['ann', 'bob']) await held.approve(by);
      if (held.kind === 'dependency' && isQuiet) await held.override(false);
    }
    await lab.wait(LOOK_EVERY_S);
  }
}

function watchPods({ all, clock }: ModelClusters): Evidence['hadPod'] {
  const pods = new Map<string, { member: string; image?: string; from: number; to: number }>();
  for (const cluster of all) {
    cluster.world.mirror.on('Pod', (now, before) => {
      const pod = now ?? before;
      if (!pod) return;
      const member = formatRolloutId(cluster.idOf(pod.metadata.labels?.['app'] ?? ''));
      const key = `${member} ${pod.metadata.uid}`;
      const known = pods.get(key) ?? {
        member,
        image: pod.spec.containers[0]?.image,
        from: clock.now(),
        to: Infinity,
      };
      const isGoing = !now || isTerminating(now);
      pods.set(key, { ...known, to: isGoing ? Math.min(known.to, clock.now()) : known.to });
    });
  }
  return (member, image, at) =>
    [...pods.values()].some(
      (pod) => pod.member === member && pod.image === image && pod.from <= at && at < pod.to,
    );
}

function transcriptOf(events: readonly StoredEvent[], start: number): string[] {
  const [rollouts, trains] = [new Map<string, Rollout>(), new Map<string, Train>()];
  return events.map((stored) => {
    const { stream, at, position, origin } = stored;
    let summary = `${stored.type} ${JSON.stringify(stored.data)}`;
    if (isRolloutStream(stream)) {
      ({ summary } = describeEvent(decodeEvent(stored), rollouts.get(stream)));
      rollouts.set(stream, foldOne(rollouts.get(stream), stored));
    } else if (stream.startsWith(TRAIN_STREAMS)) {
      summary = describeTrainEvent(decodeTrainEvent(stored), trains.get(stream));
      trains.set(stream, foldTrain(trains.get(stream), stored));
    }
    return `${position} ${((at - start) / 1000).toFixed(1)} s ${stream} (${origin.actor}): ${summary}`;
  });
}
