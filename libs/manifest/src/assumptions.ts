import type { PodTemplate } from '@sluice/domain';
import { readAnnotations, SETTLE } from './annotations';
import { Report, type Problem } from './findings';
import { checkServing } from './rules/serving';
import { podTemplate } from './schema/pod';
import { validate } from './schema/validate';

/** The warnings of `lint` about the guarantee's assumptions, for a rollout that has been applied. */
export function checkAssumptions(
  template: PodTemplate | undefined,
  settleMs: number,
): readonly Problem[] {
  const report = new Report();
  readAnnotations({ [SETTLE]: `${settleMs}ms` }, report);
  const { draft } = validate(podTemplate, template, new Report());
  checkServing(draft ?? {}, ['spec', 'template'], report);
  return report.problems;
}
