import { isObject } from '@sluice/lab-world';
import { runTrial } from './run-trial';
import { runTrainTrial } from './trains/run-trial';
import { type TrainTrial } from './trains/trial';
import type { Trial } from './trial';

/** A smaller trial that still breaks the same rule. */
export function shrink(trial: Trial, kind: string): Promise<Trial> {
  return smallestOf(
    trial,
    simpler,
    async (each) => (await runTrial(each)).violation?.kind === kind,
  );
}

export function shrinkTrainTrial(trial: TrainTrial, kind: string): Promise<TrainTrial> {
  function* simplerTrains(each: TrainTrial): Generator<TrainTrial> {
    yield* withLessToDo(each);
    if (each.gates.length > 0) yield { ...each, gates: [] };
    for (const [index, member] of each.members.entries())
      if (member.gates.length > 0)
        yield { ...each, members: each.members.with(index, { ...member, gates: [] }) };
  }
  return smallestOf(
    trial,
    simplerTrains,
    async (each) => (await runTrainTrial(each)).violation?.kind === kind,
  );
}

async function smallestOf<Any>(
  trial: Any,
  simplerThan: (trial: Any) => Iterable<Any>,
  fails: (trial: Any) => Promise<boolean>,
): Promise<Any> {
  for (const candidate of simplerThan(trial))
    if (await fails(candidate)) return smallestOf(candidate, simplerThan, fails);
  return trial;
}

function* withLessToDo<Any extends Trial | TrainTrial>(trial: Any): Generator<Any> {
  const script: readonly { after: number }[] = trial.script;
  if (Object.keys(trial.faults).length > 1) yield { ...trial, faults: {} };
  for (let index = script.length - 1; index >= 0; index--) {
    // The moves after it keep their times.
    const gap = script[index]?.after ?? 0;
    const later = script
      .slice(index + 1)
      .map((move, i) => (i ? move : { ...move, after: move.after + gap }));
    yield { ...trial, script: [...script.slice(0, index), ...later] };
  }
}

function* simpler(trial: Trial): Generator<Trial> {
  yield* withLessToDo(trial);
  if (trial.lastImage) yield { ...trial, lastImage: false };
  if (trial.workers > 1) yield { ...trial, workers: 1 };
  for (const part of ['faults', 'site', 'rollout', 'world'] as const) {
    for (const less of withoutOnePart(trial[part])) yield { ...trial, [part]: less };
  }
}

/** Each copy of a JSON value that lacks one field or one item. */
function* withoutOnePart(value: unknown): Generator<unknown> {
  if (Array.isArray(value)) {
    for (const index of value.keys()) yield value.toSpliced(index, 1);
  } else if (isObject(value)) {
    for (const key of Object.keys(value)) {
      const { [key]: part, ...rest } = value;
      if (key !== 'strategy' || isObject(part)) yield rest;
      for (const less of withoutOnePart(part)) yield { ...value, [key]: less };
    }
  }
}
