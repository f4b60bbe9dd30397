import type { RolloutSpec } from '@sluice/domain';
import { defined, isList, isObject, Report, type Problem } from '@sluice/manifest-core';
import { checkAnalyses } from './analysis/to-analysis';
import { readAnnotations } from './annotations';
import { LIMITS } from './limits';
import { checkServing } from './rules/serving';
import { checkStrategy } from './rules/strategy';
import { checkReservedKeys, checkSuccessor, checkWorkload } from './rules/workload';
import { rollout as schema } from './schema/rollout';
import { validate } from './schema/validate';
import { toSpec } from './to-spec';

export interface ManifestRollout {
  readonly name: string;
  /** Absent if the manifest names none. */
  readonly namespace?: string;
  readonly spec: RolloutSpec;
}

export interface ReadOptions {
  /** Where a Rollout that names no namespace will go, to check its references against. */
  readonly namespace?: string;
}

export interface RolloutReading {
  /** Absent if there is an error among the findings. */
  readonly rollout?: ManifestRollout;
  readonly findings: readonly Problem[];
}

/** Reads a Rollout that is already parsed. With no file behind them, its findings have no line. */
export function readRollout(object: unknown, options: ReadOptions = {}): RolloutReading {
  const report = new Report();
  const rollout = checkRollout(object, options, report);
  return defined({ rollout, findings: report.problems });
}

export function checkRollout(
  object: unknown,
  options: ReadOptions,
  report: Report,
): ManifestRollout | undefined {
  const { whole, draft } = validate(schema, withoutUnusedTemplate(object, report), report);
  const annotated = readAnnotations(draft?.metadata?.annotations ?? {}, report);
  const namespace = draft?.metadata?.namespace || undefined;
  if (draft?.spec) {
    checkWorkload(draft.spec, report);
    checkReservedKeys(draft.spec, report);
    checkSuccessor(draft.spec, annotated.toDeployment, report);
    checkStrategy(draft.spec, namespace ?? options.namespace, report);
    checkAnalyses(draft, report);
    checkServing(draft.spec.template ?? {}, annotated, ['spec', 'template'], report);
  }
  if (!whole || report.failed) return undefined;
  const spec = toSpec(whole, annotated, namespace ?? options.namespace);
  return defined({ name: whole.metadata.name, namespace, spec });
}

/** Beside a `workloadRef`, what else is wrong with a template does not matter. */
function withoutUnusedTemplate(object: unknown, report: Report): unknown {
  if (!isObject(object) || !isObject(object.spec) || !object.spec.workloadRef) return object;
  const { template, ...spec } = object.spec;
  // Go clients write an absent one as a tree of empty fields.
  if (!isHollow(template, LIMITS.depth))
    report.error(
      ['spec', 'template'],
      'the template must be empty for workload reference rollouts',
    );
  return { ...object, spec };
}

function isHollow(value: unknown, depth: number): boolean {
  if (!isObject(value) && !isList(value)) return value === null || value === undefined;
  return depth > 0 && Object.values(value).every((child) => isHollow(child, depth - 1));
}
