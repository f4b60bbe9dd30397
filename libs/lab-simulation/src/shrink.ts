import { isObject } from '@sluice/lab-world';
import { runTrial } from './run-trial';
import type { Trial } from './trial';

/** A smaller trial that still breaks the same rule. */
export async function shrink(trial: Trial, kind: string): Promise<Trial> {
  let smallest = trial;
  for (let shrunk = true; shrunk;) {
    shrunk = false;
    for (const candidate of simpler(smallest)) {
      if ((await runTrial(candidate)).violation?.kind !== kind) continue;
      [smallest, shrunk] = [candidate, true];
      break;
    }
  }
  return smallest;
}

function* simpler(trial: Trial): Generator<Trial> {
  const { script } = trial;
  if (Object.keys(trial.faults).length > 1) yield { ...trial, faults: {} };
  for (let index = script.length - 1; index >= 0; index--) {
    // The moves after it keep their times.
    const gap = script[index]?.after ?? 0;
    const later = script
      .slice(index + 1)
      .map((move, i) => (i ? move : { ...move, after: move.after + gap }));
    yield { ...trial, script: [...script.slice(0, index), ...later] };
  }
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
