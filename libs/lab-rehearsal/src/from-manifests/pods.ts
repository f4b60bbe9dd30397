// The Rollout's pod template and replicas, made ready for a namespace that has nothing else in it.
import type { Labels, WorkloadRef } from '@sluice/domain';
import { isObject, mergePatch, withTag } from '@sluice/lab-world';
import type { Draft } from './draft';
import { podTemplate, type Template } from './shapes';

/** No other app in the namespace has these tags, so the judge can tell the Rollout's pods by them. */
export const versionName = (number: number): string => `rehearsal-${number}`;
export const isRehearsed = (version: string): boolean => /^rehearsal-\d+$/.test(version);

export const MADE_UP_PORT = 8080;

export interface Pods {
  readonly template: Template;
  /** What the Rollout finds them by. */
  readonly selector: Labels;
  /** Those of a stable pod, and of a canary or preview pod. */
  readonly stableLabels: Labels;
  readonly canaryLabels: Labels;
}

export function preparePods(draft: Draft): Pods {
  const { workload } = draft.spec;
  const template =
    workload.kind === 'inline'
      ? podTemplate.parse(draft.rollout.spec.template)
      : referencedTemplate(draft, workload, workload.selector?.matchLabels);
  const [first] = template.spec.containers;
  if (first) first.image = withTag(first.image, versionName(1));
  admit(draft, template);
  if (workload.kind === 'inline')
    draft.rollout = { ...draft.rollout, spec: { ...draft.rollout.spec, template } };
  chooseReplicas(draft);

  const { labels = {} } = template.metadata;
  const { canary, blueGreen } = draft.rollout.spec.strategy;
  const withRole = (...fields: string[]): Labels => {
    const strategy: Readonly<Record<string, unknown>> = canary ?? blueGreen ?? {};
    const role = fields.map((field) => strategy[field]).find(isObject);
    return mergePatch(labels, role?.['labels'] ?? {});
  };
  return {
    template,
    selector: workload.selector?.matchLabels ?? labels,
    stableLabels: withRole('stableMetadata', 'activeMetadata'),
    canaryLabels: withRole('canaryMetadata', 'previewMetadata'),
  };
}

/** A pod that serves, asks nothing of a quota, and can be stopped safely. */
export function madeUpTemplate(labels: Labels): Template {
  const nothing = { cpu: '0', memory: '0' };
  const container = {
    name: 'app',
    image: 'app:made-up',
    ports: [{ name: 'http', containerPort: MADE_UP_PORT }],
    readinessProbe: { tcpSocket: { port: MADE_UP_PORT } },
    lifecycle: { preStop: { sleep: { seconds: 15 } } },
    resources: { requests: nothing, limits: nothing },
  };
  return { metadata: { labels }, spec: { containers: [container] } };
}

function referencedTemplate(
  draft: Draft,
  { source, name, scaleDown }: WorkloadRef,
  matchLabels: Labels = namedServiceSelector(draft) ?? { app: name },
): Template {
  const [metadata, template] = [{ name }, madeUpTemplate(matchLabels)];
  const why = 'which workloadRef names';
  if (source === 'PodTemplate')
    return (draft.take(source, name) ?? draft.makeUp(source, { metadata, template }, why)).template;
  const blank = { replicas: 0, selector: { matchLabels }, template };
  const { spec } = draft.take(source, name) ?? draft.makeUp(source, { metadata, spec: blank }, why);
  // Its own pods would roll with every edit, which is no rollout controller's doing.
  if (spec.replicas !== 0 && (scaleDown === 'never' || source !== 'Deployment')) {
    spec.replicas = 0;
    draft.changed.push(`${source} ${name} has 0 replicas, as it does after a migration`);
  }
  return spec.template;
}

function namedServiceSelector({ spec: { wiring }, given }: Draft): Labels | undefined {
  const name = wiring.kind === 'blueGreen' ? wiring.activeService : wiring.stableService;
  return name ? given.find('Service', name)?.spec.selector : undefined;
}

/** Does what admission would in the user's cluster, where these classes and defaults exist. */
export function admit({ given, changed }: Draft, { spec }: Template): void {
  for (const field of ['priorityClassName', 'runtimeClassName'].filter((each) => each in spec)) {
    changed.push(`pods have no ${field}, since the rehearsal's cluster has no such class`);
    Reflect.deleteProperty(spec, field);
  }
  const limits = given.all('LimitRange').flatMap((range) => range.spec.limits ?? []);
  for (const limit of limits.filter(({ type }) => type === 'Container')) {
    for (const container of [...spec.containers, ...(spec.initContainers ?? [])]) {
      const own = container.resources ?? {};
      container.resources = {
        ...own,
        limits: { ...limit.default, ...own.limits },
        requests: { ...limit.default, ...limit.defaultRequest, ...own.limits, ...own.requests },
      };
    }
  }
}

function chooseReplicas(draft: Draft): void {
  const { replicas } = draft.spec;
  if (replicas) return;
  const autoscaler = draft.given
    .all('HorizontalPodAutoscaler')
    .find(({ spec: { scaleTargetRef: to } }) => to.kind === 'Rollout' && to.name === draft.name);
  const least = autoscaler?.spec.minReplicas || 1;
  if (autoscaler) {
    const note = `replicas is ${least}, the least of HorizontalPodAutoscaler ${autoscaler.metadata.name}`;
    draft.patchSpec({ replicas: least }, note);
  } else if (replicas === 0) draft.patchSpec({ replicas: 1 }, 'replicas is 1, not 0');
}
