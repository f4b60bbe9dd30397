// What will behave differently once an object has moved, as far as its spec shows.
import {
  checkNotifications,
  ConfigReader,
  type HandoverFinding,
  type Move,
} from '@sluice/application';
import { analysesOf, checkAssumptions, checkProbe } from '@sluice/manifest';
import { INSTANCE_LABEL } from '@sluice/manifest-core';
import { z } from 'zod';
import { findingsOn, keyOf } from '../rollout-object';
import { argoDifferences } from './argo-differences';
import { additionsOf, findingAt, type Source, type Subject } from './subject';

/** Argo acts on these, and Sluice does not. */
const ARGO_ANNOTATION = /^(rollouts?|argo-rollouts)\.argoproj\.io\//;
/** Argo's own notes, which ask for nothing. */
const ARGO_NOTE = /^rollout\.argoproj\.io\/(revision|workload-generation)$/;

const autoscaler = z.object({
  spec: z.object({ scaleTargetRef: z.object({ kind: z.string(), name: z.string() }) }),
});

const when = (holds: unknown, summary: string, detail?: string): HandoverFinding[] =>
  holds ? [{ summary, detail }] : [];

const addedToPods: Source = (subject) => {
  const { sleepSeconds, probe } = additionsOf(subject);
  return [
    ...when(
      sleepSeconds,
      `New pods get a preStop sleep of ${sleepSeconds} s, and as much more grace`,
    ),
    ...when(
      probe,
      'New pods get a TCP readiness probe',
      `port ${probe?.port} of ${probe?.container}`,
    ),
  ];
};

const lostByPods: Source = (subject) => {
  const { sleepSeconds, probe } = additionsOf(subject);
  return [
    ...when(sleepSeconds, 'New pods have no preStop hook, unless you add one to the template'),
    ...when(probe, 'New pods have no readiness probe, unless you add one to the template'),
  ];
};

const ignoredAnnotations: Source = ({ object }) =>
  Object.keys(object.metadata.annotations ?? {})
    .filter((key) => ARGO_ANNOTATION.test(key) && !ARGO_NOTE.test(key))
    .map((key) => ({ summary: `The annotation ${key} is ignored` }));

const lintWarnings: Source = ({ object, spec: { settings }, template, services }) =>
  [
    ...findingsOn(object),
    ...checkAssumptions(template, settings),
    ...checkProbe(
      template,
      settings,
      services.map(({ spec }) => spec),
    ),
  ].map(({ field, message }) => findingAt(field, message));

const lostNotifications: Source = async ({ kube, object, notifications }) => {
  const problems = await checkNotifications(object, new ConfigReader(kube, notifications));
  return problems.map(({ field, message }) => findingAt(field, message));
};

const otherwiseUnderSluice: Source = ({ object, spec }) => {
  const former = object.metadata.labels?.[INSTANCE_LABEL];
  const { workload } = spec;
  return [
    ...when(
      former,
      `It leaves the controller with the instance id ${former}, to which disown gives it back`,
    ),
    ...when(
      analysesOf(spec).length > 0,
      "Its AnalysisRuns show no arguments or providers' settings",
    ),
    ...when(
      workload.kind === 'reference' && workload.source !== 'PodTemplate',
      'Deleting it hands its traffic to the workloadRef first, for which it gets a finalizer',
    ),
  ];
};

const underDeployment: Source = async (subject) => {
  const { namespace, name } = keyOf(subject.object);
  const { steps, workload } = subject.spec;
  const scalers = (await subject.kube.list('HorizontalPodAutoscaler', namespace)).filter((each) => {
    const target = autoscaler.safeParse(each).data?.spec.scaleTargetRef;
    return target?.kind === 'Rollout' && target.name === name;
  });
  return [
    ...scalers.map(({ metadata }) => ({
      summary: 'Its autoscaler must be pointed at the Deployment',
      detail: metadata.name,
    })),
    ...when(steps.length > 0, 'A new template is a rolling update, with no steps or analysis'),
    ...when(
      workload.kind === 'reference' && additionsOf(subject).sleepSeconds,
      "The Deployment's pods have no preStop hook, so add one before its next update",
    ),
  ];
};

/** Each finding of the readiness report comes from one of these. A new kind is one more entry. */
const SOURCES: Readonly<Record<Move['direction'], readonly Source[]>> = {
  adopt: [
    ignoredAnnotations,
    lintWarnings,
    lostNotifications,
    addedToPods,
    otherwiseUnderSluice,
    argoDifferences,
  ],
  disown: [lostByPods],
  'to-deployment': [underDeployment],
};

export async function differencesOf(
  subject: Subject,
  { direction, isBrief }: Move,
): Promise<readonly HandoverFinding[]> {
  const sources = isBrief ? [lostNotifications] : SOURCES[direction];
  const found = await Promise.all(sources.map(async (source) => source(subject)));
  return [...new Map(found.flat().map((each) => [JSON.stringify(each), each])).values()];
}
