import { DEFAULTS } from '../defaults';
import { parseDuration } from '../duration';
import type { Path, Report } from '../findings';
import type { ContainerFields, PodTemplateFields } from '../schema/pod';
import type { Draft } from '../schema/validate';

/** Warns about pods that would drop requests as they start or stop, whatever Sluice does. */
export function checkServing(template: Draft<PodTemplateFields>, at: Path, report: Report): void {
  const pod = template.spec ?? {};
  const containers = (pod.containers ?? []).flatMap((container = {}, index) => ({
    ...container,
    path: [...at, 'spec', 'containers', index],
  }));
  const withPorts = containers.filter(({ ports = [] }) => ports.length > 0);
  const serving = withPorts.length > 0 ? withPorts : containers;
  const [first] = serving;
  if (!first) return;

  if (!serving.some(({ lifecycle }) => lifecycle?.preStop)) {
    report.warn(
      [...first.path, 'lifecycle', 'preStop'],
      'there is no preStop hook, so a pod may stop while it is still sent requests: add one that sleeps',
    );
  }
  if (!serving.some(({ readinessProbe }) => readinessProbe)) {
    report.warn(
      [...first.path, 'readinessProbe'],
      'there is no readinessProbe, so a pod may be sent requests before it can answer',
    );
  }

  const gracePath = [...at, 'spec', 'terminationGracePeriodSeconds'];
  const written = pod.terminationGracePeriodSeconds;
  const grace = written ?? DEFAULTS.terminationGracePeriodSeconds;
  if (!report.readable(gracePath)) return;
  for (const container of containers) {
    const sleep = preStopSeconds(container);
    if (sleep < grace) continue;
    const path = written === undefined ? [...container.path, 'lifecycle', 'preStop'] : gracePath;
    const outcome =
      (container.lifecycle?.preStop?.sleep?.seconds ?? 0) > grace
        ? 'Kubernetes refuses such a pod'
        : 'the pod is killed with requests in flight';
    report.warn(
      path,
      `the grace period (terminationGracePeriodSeconds: ${grace}) is too short for a preStop of ${sleep} s: ${outcome}`,
    );
    return;
  }
}

/** How long the hook sleeps, as far as its text shows. */
function preStopSeconds({ lifecycle }: Draft<ContainerFields>): number {
  const { sleep, exec } = lifecycle?.preStop ?? {};
  const sleeps = [...(exec?.command ?? []).join(' ').matchAll(/\bsleep\s+([\d.]+)([smh]?)/g)];
  const scripted = sleeps.map(([, amount, unit]) => parseDuration(`${amount}${unit || 's'}`) ?? 0);
  return sleep?.seconds ?? scripted.reduce((sum, ms) => sum + ms, 0) / 1000;
}
