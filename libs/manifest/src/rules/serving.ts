import { preStopSeconds, servingPort } from '@sluice/domain';
import type { Container, Labels, PodTemplate, ServicePort, Settings } from '@sluice/domain';
import { POD_DEFAULTS } from '../annotations';
import { DEFAULTS } from '../defaults';
import type { Path, Report } from '../findings';
import { HASH_LABEL } from '../labels';
import type { ContainerFields, PodTemplateFields } from '../schema/pod';
import type { Draft } from '../schema/validate';

export interface ServiceSpec {
  readonly selector?: Labels | null | undefined;
  readonly ports?: readonly ServicePort[] | undefined;
}

type Placed = Draft<ContainerFields> & { readonly path: Path };

const NO_PROBE = 'there is no readinessProbe, so a pod may be sent requests before it can answer';

/** Warns about pods that would drop requests as they start or stop, as far as their template shows. */
export function checkServing(
  template: Draft<PodTemplateFields>,
  { podDefaults }: Pick<Settings, 'podDefaults'>,
  at: Path,
  report: Report,
): void {
  const containers = containersIn(template, at);
  const serving = servingAmong(containers);
  const [first] = serving;
  if (first && podDefaults === false) {
    const unaided = `and ${POD_DEFAULTS} keeps Sluice from adding one`;
    if (!serving.some(({ lifecycle }) => lifecycle?.preStop)) {
      report.warn(
        [...first.path, 'lifecycle', 'preStop'],
        `there is no preStop hook, so a pod that is evicted may stop while it is still sent requests, ${unaided}`,
      );
    }
    if (!serving.some(isProbed))
      report.warn([...first.path, 'readinessProbe'], `${NO_PROBE}, ${unaided}`);
  }
  checkGrace(template.spec ?? {}, containers, at, report);
}

/** Warns about a missing probe that Sluice cannot add. With no Service in sight, it cannot say. */
export function checkServingPort(
  template: Draft<PodTemplateFields>,
  settings: Settings,
  services: readonly ServiceSpec[],
  at: Path,
  report: Report,
): void {
  const serving = servingAmong(containersIn(template, at));
  const [first] = serving;
  if (!first || settings.podDefaults === false || serving.some(isProbed)) return;
  const whole = template as PodTemplate;
  const selecting = services.filter(({ selector }) => {
    const keys = Object.keys(selector ?? {});
    return keys.length > 0 && unmatchedKeys(selector ?? {}, whole, settings).length === 0;
  });
  const ports = selecting.flatMap((service) => service.ports ?? []);
  if (ports.length === 0 || servingPort(whole, ports) !== undefined) return;
  report.warn(
    [...first.path, 'readinessProbe'],
    `${NO_PROBE}, and Sluice cannot add one, since the Services do not lead to exactly one TCP port`,
  );
}

/** The keys by which a selector misses the template's pods in every role. Sluice's pins are not among them. */
export function unmatchedKeys(
  selector: Labels,
  template: Partial<Pick<PodTemplate, 'metadata'>>,
  { stableMetadata, canaryMetadata }: Settings,
): string[] {
  const sources = [template.metadata, stableMetadata, canaryMetadata];
  const isPin = (key: string): boolean => key === HASH_LABEL || /^(pair\.)?sluice\//.test(key);
  return Object.keys(selector).filter(
    (key) => !isPin(key) && !sources.some((each) => each?.labels?.[key] === selector[key]),
  );
}

function containersIn({ spec }: Draft<PodTemplateFields>, at: Path): Placed[] {
  // A container that could not be read leaves a hole in the list.
  return (spec?.containers ?? []).flatMap((container = {}, index) => ({
    ...container,
    path: [...at, 'spec', 'containers', index],
  }));
}

function servingAmong(containers: readonly Placed[]): readonly Placed[] {
  const withPorts = containers.filter(({ ports = [] }) => ports.length > 0);
  return withPorts.length > 0 ? withPorts : containers;
}

function isProbed({ readinessProbe, startupProbe }: Placed): boolean {
  return Boolean(readinessProbe ?? startupProbe);
}

function checkGrace(
  pod: NonNullable<Draft<PodTemplateFields>['spec']>,
  containers: readonly Placed[],
  at: Path,
  report: Report,
): void {
  const gracePath = [...at, 'spec', 'terminationGracePeriodSeconds'];
  const written = pod.terminationGracePeriodSeconds;
  const grace = written ?? DEFAULTS.terminationGracePeriodSeconds;
  if (!report.readable(gracePath)) return;
  for (const container of containers) {
    const sleep = preStopSeconds(container as Container);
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
