import type { DeclaredGate } from '@sluice/domain';
import { RandomSource } from '../random-source';
import { FAULTS } from '../trial';
import {
  imageOf,
  repositoryOf,
  REQUESTER,
  type Action,
  type Member,
  type Move,
  type TrainPlan,
  type TrainTrial,
  type WrittenGate,
} from './trial';

/** In the order of their stages, so that a dependency on an earlier one makes no cycle. */
const MEMBERS = ['lab/api', 'lab/web', 'eu:lab/api', 'eu:lab/web'];
/** With the hour that their clocks show when a trial begins. */
const ZONES = [
  ['UTC', 0],
  ['Europe/Berlin', 1],
  ['America/New_York', 19],
] as const;
/** Those that a member with no router and no analysis can meet. */
const TRAIN_FAULTS = FAULTS.filter((fault) => fault !== 'throttle' && fault !== 'badMetric');

export function drawTrainTrial(seed: number): TrainTrial {
  const random = new RandomSource(seed);
  const spared = [random.pick([0, 1, 3]), random.between(0, 5)];
  const ids = MEMBERS.filter((_, index) => !spared.includes(index));
  const members = ids.map((id): Member => ({
    id,
    pauses: random.pick<number[]>([[], [5], [20], [5, 5]]),
    isTracked: random.chance(0.2),
    gates: random.chance(0.3) ? drawGates(random, [id], ids, true) : [],
  }));
  const trains = ['one', ...(random.chance(0.3) ? ['two'] : [])].map((name, index) =>
    drawTrain(random, name, index === 0 ? ids : ids.filter(() => random.chance(0.7)), ids),
  );
  const cap: DeclaredGate = {
    kind: 'cap',
    name: 'cap',
    limit: random.pick([1, 1, 2]),
    per: random.pick(['namespace', 'cluster', 'installation']),
  };
  const faults = TRAIN_FAULTS.filter(() => random.chance(0.15)).map(
    (fault) => [fault, random.pick([0.01, 0.03, 0.1])] as const,
  );
  const trial = {
    seed,
    members,
    trains: trains.filter(({ stages }) => stages.length > 0),
    gates: random.chance(0.3) ? [cap] : [],
    workers: random.between(1, 2),
    faults: Object.fromEntries(faults),
  };
  return { ...trial, script: drawScript(random, trial) };
}

function drawTrain(
  random: RandomSource,
  name: string,
  own: readonly string[],
  all: readonly string[],
): TrainPlan {
  const groups: string[][] = [];
  for (const id of own) {
    if (groups.length === 0 || random.chance(0.7)) groups.push([]);
    groups.at(-1)?.push(id);
  }
  return {
    name,
    onFailure: random.chance(0.75) ? 'rollback' : 'hold',
    onNewRun: random.pick(['supersede', 'queue']),
    stages: groups.map((rollouts, index) => ({
      name: `stage-${index + 1}`,
      rollouts,
      gates: random.chance(0.3) ? drawGates(random, rollouts, all, false) : [],
    })),
  };
}

function drawGates(
  random: RandomSource,
  held: readonly string[],
  all: readonly string[],
  hasSteps: boolean,
): WrittenGate[] {
  const upstream = all.find(
    (id) =>
      !id.includes(':') && held.every((each) => each.includes(':')) && held.includes(`eu:${id}`),
  );
  const [timeZone, hour] = random.pick<readonly [string, number]>(ZONES);
  const time = (minute: number): string => `${hour}:${String(minute).padStart(2, '0')}`;
  const opens = random.between(0, 2);
  // The second lasts for longer than any trial.
  const hours = [`${time(opens)}-${time(opens + 1)}`, `${time(opens + 3)}-${(hour + 20) % 24}:00`];
  const gates: WrittenGate[] = [
    { name: 'hours', windows: hours.map((each) => ({ hours: each, timeZone })) },
    { name: 'sign-off', approvals: random.between(1, 2) },
    ...(upstream ? [{ name: 'staging', after: upstream, soak: random.pick([0, 30]) }] : []),
  ];
  return gates
    .filter(() => random.chance(0.55))
    .map((gate) => ({
      ...gate,
      ...random.sometimes(hasSteps ? 0.4 : 0, {
        before: random.pick<number | 'promotion'>([2, 3, 'promotion']),
      }),
    }));
}

function drawScript(random: RandomSource, { members, trains }: Omit<TrainTrial, 'script'>): Move[] {
  let tags = 1;
  const anyOf = <Item>(items: readonly Item[]): Item =>
    items[random.between(0, items.length - 1)] as Item;
  const member = (): string => anyOf(members).id;
  const run = (): Action => {
    const { name, stages } = anyOf(trains);
    const repositories = [...new Set(stages.flatMap(({ rollouts }) => rollouts.map(repositoryOf)))];
    // Now and then the images of the run before, as when someone tries again or two trains share a build.
    const tag = `v${tags > 1 && random.chance(0.2) ? tags : ++tags}`;
    const chosen = random.chance(0.7) ? repositories : [anyOf(repositories)];
    const commit = random.sometimes(0.9, { commit: random.magnitude(1, 60_000) });
    return { do: 'run', train: name, images: chosen.map((each) => imageOf(each, tag)), ...commit };
  };
  const deploy = (id = member()): Action => ({
    do: 'deploy',
    member: id,
    image: imageOf(repositoryOf(id), `own${++tags}`),
  });
  const outage = (): Action => ({
    do: random.pick(['database', 'apiServer']),
    forMs: random.magnitude(1000, 90_000),
    member: member(),
  });
  const actions: [number, () => Action][] = [
    [3, run],
    [2, () => ({ do: 'abortRun', train: anyOf(trains).name, hold: random.chance(0.2) })],
    [4, () => ({ do: 'approve', by: random.pick([REQUESTER, 'ann', 'ann', 'bob']) })],
    [0.5, () => ({ do: 'override', approvals: random.chance(0.5) })],
    [1.5, deploy],
    [3, () => ({ do: 'abort', member: member() })],
    [
      3,
      () => ({
        do: random.pick(['retry', 'rollback', 'promote', 'promoteFull']),
        member: member(),
      }),
    ],
    [0.5, () => ({ do: 'scale', member: member(), replicas: 2 })],
    [1, () => ({ do: 'kill' })],
    [1, outage],
  ];
  const later = Array.from({ length: random.between(0, 6) }, () => ({
    after: random.chance(0.3) ? random.magnitude(1, 5000) : random.between(0, 30_000),
    ...random.weighted(actions)(),
  }));
  return [{ after: 0, ...run() }, ...later];
}
