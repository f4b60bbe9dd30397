import {
  containerToProbe,
  preStopSeconds,
  requestPorts,
  type Container,
  type Labels,
  type PodTemplate,
  type ServicePort,
  type Settings,
} from '@sluice/domain';
import { HASH_LABEL, type Draft, type Path, type Report } from '@sluice/manifest-core';
import { POD_DEFAULTS } from '../annotations';
import { DEFAULTS } from '../defaults';
import type { ContainerFields, PodTemplateFields } from '../schema/pod';

export interface ServiceSpec {
  readonly selector?: Labels | null | undefined;
  readonly ports?: readonly ServicePort[] | undefined;
}

type Placed = Draft<ContainerFields> & { readonly path: Path };

const NO_PROBE = 'there is no readinessProbe, so a pod may be sent requests before it can answer';
const UNAIDED = `and ${POD_DEFAULTS} keeps Sluice from adding one`;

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
    if (!serving.some(({ lifecycle }) => lifecycle?.preStop)) {
      report.warn(
        [...first.path, 'lifecycle', 'preStop'],
        `there is no preStop hook, so a pod that is evicted may stop while it is still sent requests, ${UNAIDED}`,
      );
    }
    if (!serving.some(isProbed))
      report.warn([...first.path, 'readinessProbe'], `${NO_PROBE}, ${UNAIDED}`);
  }
  checkGrace(template.spec ?? {}, containers, at, report);
}

/** Warns about a missing probe that Sluice does not add. With no Service in sight, it cannot say. */
export function checkServingPort(
  template: Draft<PodTemplateFields>,
  settings: Settings,
  services: readonly ServiceSpec[],
  at: Path,
  report: Report,
): void {
  const containers = containersIn(template, at);
  if (containers.length === 0) return;
  const whole = template as PodTemplate;
  const ports = portsLeadingTo(whole, settings, services);
  const targets = requestPorts(whole, ports);
  const unprobed = unprobedAmong(containers, whole, targets);
  if (ports.length === 0 || !unprobed) return;
  const path = [...unprobed.path, 'readinessProbe'];
  if (settings.podDefaults === false) {
    // `checkServing` has warned already, unless it took a sidecar's probe for the serving one.
    if (servingAmong(containers).some(isProbed)) report.warn(path, `${NO_PROBE}, ${UNAIDED}`);
  } else if (targets.length !== 1) {
    report.warn(
      path,
      `${NO_PROBE}, and Sluice cannot add one, since the Services do not lead to exactly one TCP port`,
    );
  }
}

/** Warns about the pods of a Deployment that keeps running beside the Rollout that borrows from it. */
export function checkLentPods(
  template: Draft<PodTemplateFields>,
  settings: Settings,
  services: readonly ServiceSpec[],
  at: Path,
  report: Report,
): void {
  const containers = containersIn(template, at);
  const whole = template as PodTemplate;
  const targets = requestPorts(whole, portsLeadingTo(whole, settings, services));
  const declaring = containers.filter(({ ports = [] }) =>
    ports.some((port) => targets.some((target) => target === port?.containerPort)),
  );
  const serving = declaring.length > 0 ? declaring : servingAmong(containers);
  const unhooked = serving.some(({ lifecycle }) => lifecycle?.preStop) ? undefined : serving[0];
  const unprobed = unprobedAmong(containers, whole, targets);
  const risk =
    "so the Deployment's own pods, which Sluice cannot protect, may drop requests when an edit rolls them: " +
    "add one, scale the Deployment to 0, or set the workloadRef's scaleDown";
  if (unhooked)
    report.warn([...unhooked.path, 'lifecycle', 'preStop'], `there is no preStop hook, ${risk}`);
  if (unprobed)
    report.warn([...unprobed.path, 'readinessProbe'], `there is no readinessProbe, ${risk}`);
}

function portsLeadingTo(
  template: PodTemplate,
  settings: Settings,
  services: readonly ServiceSpec[],
): ServicePort[] {
  const selecting = services.filter(({ selector }) => {
    const keys = Object.keys(selector ?? {});
    return keys.length > 0 && unmatchedKeys(selector ?? {}, template, settings).length === 0;
  });
  return selecting.flatMap((service) => service.ports ?? []);
}

/** The container that needs a probe, if none guards any of the ports that may be the serving one. */
function unprobedAmong(
  containers: readonly Placed[],
  template: PodTemplate,
  targets: readonly number[],
): Placed | undefined {
  if (targets.length === 0) {
    const serving = servingAmong(containers);
    return serving.some(isProbed) ? undefined : serving[0];
  }
  const lacking = targets.map((port) => containerToProbe(template, port));
  if (lacking.includes(undefined)) return undefined;
  return containers.find(({ name }) => name === lacking[0]?.name);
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
  const withPorts = containers.filter(({ ports = [] }) =>
    ports.some((port) => !port?.name?.includes('metrics')),
  );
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
