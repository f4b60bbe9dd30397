// No stage starts early, no gate is passed unopened, and a rollback goes in order. It is judged from the
// trial, the log and the pods, with no code of the planner's.
import { formatRolloutId } from '@sluice/domain';
import type { Fact, History } from './history';
import {
  imageOf,
  repositoryOf,
  REQUESTER,
  type TrainPlan,
  type TrainTrial,
  type WrittenGate,
} from './trial';

export interface Evidence {
  readonly trial: TrainTrial;
  readonly history: History;
  /** Whether a member had a pod of an image at that time, other than one on its way out. */
  hadPod(member: string, image: string, at: number): boolean;
}

/** A decision is stored a moment after it is made, or much later by a worker that has stalled. */
const slackOf = ({ faults }: TrainTrial): number =>
  faults.stall ? 1_300_000 : faults.lateWrite ? 70_000 : 11_000;

export function* violationsIn(evidence: Evidence, from: number): Generator<string> {
  for (const fact of evidence.history.facts.filter(({ position }) => position > from)) {
    const train = evidence.trial.trains.find(({ name }) => fact.stream === `@train/${name}`);
    for (const fault of train ? judgeRun(evidence, fact, train) : judgeMember(evidence, fact))
      yield `${fact.stream}, ${fact.type} at position ${fact.position}: ${fault}`;
  }
}

function* judgeRun(evidence: Evidence, fact: Fact, train: TrainPlan): Generator<string> {
  const { history, trial } = evidence;
  const images = history.ofRun(fact, 'RunRequested')[0]?.data.images ?? [];
  const imageFor = (member: string): string | undefined =>
    images.find((image) => image.startsWith(imageOf(repositoryOf(member), '')));
  const lacking = (stages: TrainPlan['stages']): string[] =>
    stages
      .flatMap(({ rollouts }) => rollouts)
      .filter(
        (id) =>
          imageFor(id) && !history.stables(fact, id).some(({ image }) => image === imageFor(id)),
      );
  const [stop] = history.ofRun(fact, 'RunStopped').slice(-1);

  if (fact.type === 'RunStarted') {
    const membersOf = ({ stages }: TrainPlan): string[] =>
      stages.flatMap(({ rollouts }) => rollouts);
    for (const other of trial.trains.filter((each) =>
      membersOf(each).some((id) => membersOf(train).includes(id)),
    )) {
      const of = (type: string): (number | undefined)[] =>
        history.before(fact, `@train/${other.name}`, type).map(({ data }) => data.run);
      if (of('RunStarted').some((run) => !of('RunEnded').includes(run)))
        yield `a run of ${other.name} is under way on one of its members`;
    }
  }
  if (fact.type === 'StageStarted') {
    const earlier = history.ofRun(fact, 'StageStarted');
    if (stop) yield 'the run has stopped';
    for (const id of lacking(train.stages.slice(0, earlier.length)))
      yield `${id} has not promoted its image`;
    const since = earlier.at(-1)?.position ?? 0;
    const answers = history
      .ofRun(fact, 'StageApproved', 'StageOverridden')
      .filter(({ position }) => position > since);
    const isNeeded =
      lacking(train.stages.slice(earlier.length)).length > 0 || fact.data.members?.length;
    const gates = isNeeded ? (train.stages[earlier.length]?.gates ?? []) : [];
    for (const gate of gates)
      yield* judgeGate(evidence, fact, gate, answers, imageFor(gate.after ?? ''));
  }
  if (fact.type !== 'RunEnded') return;
  if (!stop) for (const id of lacking(train.stages)) yield `it is promoted, and ${id} is not`;
  if (!stop?.data.rollsBack || fact.data.unfinished) return;
  const rolledBack = history.ofRun(fact, 'MemberRolledBack').map(memberOf);
  for (const id of history.ofRun(fact, 'MemberPromoted').map(memberOf)) {
    const promotion = history.stables(fact, id).findLast(({ image }) => image === imageFor(id));
    const hasLeft = history
      .stables(fact, id)
      .some(({ position }) => position > (promotion?.position ?? 0));
    const isBack = history
      .before(fact, id, 'RolledBack')
      .some(({ position }) => position > stop.position);
    if (!rolledBack.includes(id) || !(hasLeft || isBack)) yield `${id} has not been rolled back`;
  }
}

const memberOf = ({ data }: Fact): string => (data.rollout ? formatRolloutId(data.rollout) : '');

function* judgeMember(evidence: Evidence, fact: Fact): Generator<string> {
  const { history, trial } = evidence;
  const member = trial.members.find(({ id }) => id === fact.stream);
  if (!member) return;
  if (fact.type === 'RolledBack' && fact.origin.source === 'train')
    yield* judgeRollback(evidence, fact);

  // The steps that it enters, where the promotion is one past the last.
  const length = 2 * member.pauses.length;
  const release = fact.type === 'ReleaseStarted' ? fact : history.releaseOf(fact, member.id);
  const done = history.before(fact, member.id, 'StepCompleted', 'FullPromotionRequested');
  const stepAfter = ({ type, data }: Fact): number =>
    type === 'StepCompleted'
      ? (data.index ?? 0) + 1
      : type === 'ReleaseStarted' && data.steps?.length
        ? 0
        : length;
  const isMove =
    fact.type === 'StepCompleted' ||
    (fact.type === 'FullPromotionRequested' && fact.image === release?.image);
  if (!release || !(isMove || fact === release)) return;
  const moves = done.filter(
    (each) => each.position > release.position && (each.image ?? release.image) === release.image,
  );
  const from = fact === release ? -1 : stepAfter(moves.at(-1) ?? release);
  const answers = history.atGates(fact, release.image);
  const isNew = history.stables(fact, member.id).at(-1)?.image !== release.image;
  for (const gate of member.gates) {
    const place = gate.before === 'promotion' ? length : Math.min((gate.before ?? 1) - 1, length);
    if (place > from && place <= stepAfter(fact))
      yield* judgeGate(evidence, fact, gate, answers, isNew ? release.image : undefined);
  }
  if (fact !== release) return;
  const former = history.releaseOf(fact, member.id);
  if (former && former.image !== fact.image) yield `the release of ${former.image} has had no end`;
  if (!isOverridden(answers, 'cap/')) yield* judgeCaps(evidence, fact);
  if (!isOverridden(answers, 'train/')) yield* judgeTurn(evidence, fact);
}

function isOverridden(answers: readonly Fact[], key: string): boolean {
  return answers.some(
    ({ type, data }) =>
      type.endsWith('Overridden') && data.gates?.some((each) => String(each).includes(key)),
  );
}

function* judgeGate(
  { history, trial }: Evidence,
  fact: Fact,
  { name, windows, approvals, after, soak = 0 }: WrittenGate,
  answers: readonly Fact[],
  image: string | undefined,
): Generator<string> {
  if (isOverridden(answers, `/${name}`)) return;
  const approvers = answers
    .filter(({ type }) => type.endsWith('Approved'))
    .map(({ origin }) => origin.actor);
  if (approvals && new Set(approvers.filter((each) => each !== REQUESTER)).size < approvals)
    yield `${name} has been approved by ${approvers.join(', ') || 'nobody'}`;
  if (windows) {
    const moments = [fact.at];
    for (let at = fact.at - slackOf(trial); at < fact.at; at += 30_000) moments.push(at);
    if (!moments.some((at) => windows.some((window) => isWithin(window, at))))
      yield `${name} is closed`;
  }
  if (after && image) {
    const hasSoaked = history
      .stables(fact, after)
      .some((each) => each.image === image && each.at + soak * 1000 <= fact.at);
    if (!hasSoaked) yield `${after} has not promoted ${image} and soaked`;
  }
}

/** A trial is on the first of January. */
const HOURS_FROM_UTC: Readonly<Record<string, number>> = {
  'Europe/Berlin': 1,
  'America/New_York': 19,
};

function isWithin(
  { hours, timeZone }: NonNullable<WrittenGate['windows']>[number],
  at: number,
): boolean {
  const minute = (Math.floor(at / 60_000) + 60 * (HOURS_FROM_UTC[timeZone] ?? 0)) % 1440;
  const [from = 0, to = 0] = hours
    .split('-')
    .map((time) => time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0));
  return from < to ? minute >= from && minute < to : minute >= from || minute < to;
}

function* judgeCaps({ history, trial }: Evidence, fact: Fact): Generator<string> {
  for (const gate of trial.gates) {
    if (gate.kind !== 'cap') continue;
    const running = trial.members.filter(({ id }) => {
      const isInScope =
        gate.per === 'installation' || id.includes(':') === fact.stream.includes(':');
      const release = id !== fact.stream && isInScope ? history.releaseOf(fact, id) : undefined;
      return release && !isOverridden(history.atGates(release, release.image), 'cap/');
    });
    if (running.length >= gate.limit)
      yield `${running.map(({ id }) => id).join(' and ')} fill the cap`;
  }
}

/** An image of a run, whoever has brought it to the member, starts only in a stage that has started. */
function* judgeTurn({ history, trial }: Evidence, fact: Fact): Generator<string> {
  const asked = history.atGates(fact, fact.image)[0] ?? fact;
  const hasStarted = trial.trains.flatMap(({ name, stages }) => {
    const stream = `@train/${name}`;
    const stage = stages.findIndex(({ rollouts }) => rollouts.includes(fact.stream));
    return (stage < 0 ? [] : history.before(fact, stream, 'RunRequested'))
      .filter(({ data }) => data.images?.includes(fact.image ?? ''))
      .map(({ data: { run }, position }) => ({
        isBinding: position < asked.position,
        isOpen:
          history.before(fact, stream, 'StageStarted').filter(({ data }) => data.run === run)
            .length > stage,
      }));
  });
  if (hasStarted.some(({ isBinding }) => isBinding) && !hasStarted.some(({ isOpen }) => isOpen))
    yield `no run has started its stage with ${fact.image}`;
}

/** Whatever the run has brought to a member since it promoted this one has gone by now. */
function* judgeRollback(evidence: Evidence, fact: Fact): Generator<string> {
  const { history } = evidence;
  const [, number, train] = /^run (\d+) of the train (\S+)/.exec(fact.origin.reason ?? '') ?? [];
  const run = { ...fact, stream: `@train/${train}`, data: { run: Number(number) } };
  const [request] = history.ofRun(run, 'RunRequested');
  const promoted = history.ofRun(run, 'MemberPromoted').map(memberOf);
  const { stages = [] } = evidence.trial.trains.find(({ name }) => name === train) ?? {};
  const stage = stages.findIndex(({ rollouts }) => rollouts.includes(fact.stream));
  const stageOf = (id: string): number => stages.findIndex(({ rollouts }) => rollouts.includes(id));
  const place = promoted.indexOf(fact.stream);
  const later = promoted.filter(
    (id, index) => stageOf(id) > stage || (stageOf(id) === stage && place >= 0 && index > place),
  );
  for (const id of [...later, ...history.ofRun(run, 'MemberWithdrawn').map(memberOf)]) {
    const image = request?.data.images?.find((each) =>
      each.startsWith(imageOf(repositoryOf(id), '')),
    );
    // Someone may have let it in again by an override.
    const isBack = history.before(fact, id, 'GatesOverridden').some((each) => each.image === image);
    const isSkipped = history.ofRun(run, 'MemberSkipped').map(memberOf).includes(id);
    if (image && !isBack && !isSkipped && evidence.hadPod(id, image, fact.at))
      yield `${id} still has a pod of ${image}`;
  }
}
