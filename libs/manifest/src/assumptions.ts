import type { PodTemplate, Settings } from '@sluice/domain';
import { Report, type Problem } from '@sluice/manifest-core';
import { readAnnotations, SETTLE } from './annotations';
import { checkServing, checkServingPort, type ServiceSpec } from './rules/serving';
import { podTemplate } from './schema/pod';
import { validate } from './schema/validate';

/** The warnings of `lint` about the guarantee's assumptions, for a rollout that has been applied. */
export function checkAssumptions(
  template: PodTemplate | undefined,
  settings: Settings,
): readonly Problem[] {
  const report = new Report();
  readAnnotations({ [SETTLE]: `${settings.settleMs}ms` }, report);
  const { draft } = validate(podTemplate, template, new Report());
  checkServing(draft ?? {}, settings, ['spec', 'template'], report);
  return report.problems;
}

/** The one such warning that depends on the Services of the rollout's namespace. */
export function checkProbe(
  template: PodTemplate | undefined,
  settings: Settings,
  services: readonly ServiceSpec[],
): readonly Problem[] {
  const report = new Report();
  const { whole } = validate(podTemplate, template, new Report());
  checkServingPort(whole ?? {}, settings, services, ['spec', 'template'], report);
  return report.problems;
}
