import type { JobFact, Measurement, PodMetadata, RolloutId } from '@sluice/domain';
import type { KubeClient, NewObject } from '../client';
import type { ContainerStatus, Job, Pod } from '../objects';
import { ROLLOUT_LABEL } from '../selectors';

/** On a Job's pods, which must not be taken for the rollout's own. */
const JOB_LABEL = 'sluice/job';
/** The kubelet tries these again for ever, and the Job never counts them as failures. */
const NEVER_STARTS = [
  'ErrImagePull',
  'ImagePullBackOff',
  'ErrImageNeverPull',
  'InvalidImageName',
  'CreateContainerConfigError',
];
/** The longest that the Job controller waits before it replaces a pod that has failed. */
const MAX_BACKOFF_MS = 360_000;

export interface JobTemplate {
  readonly metadata?: PodMetadata;
  readonly spec: { readonly template: { readonly metadata?: PodMetadata } };
}

export function newJob(id: RolloutId, name: string, { metadata, spec }: JobTemplate): NewObject {
  const pod = spec.template.metadata;
  const template = {
    ...spec.template,
    metadata: { ...pod, labels: { ...pod?.labels, [JOB_LABEL]: name } },
  };
  const labels = { ...metadata?.labels, [ROLLOUT_LABEL]: id.name };
  return {
    metadata: { annotations: metadata?.annotations, labels, namespace: id.namespace, name },
    // With a time to live, it could go before its result was read, and be run again.
    spec: { ...spec, template, ttlSecondsAfterFinished: undefined },
  };
}

export async function readJobs(
  kube: KubeClient,
  { namespace, name }: RolloutId,
): Promise<JobFact[]> {
  const jobs = await kube.list('Job', namespace, { [ROLLOUT_LABEL]: name });
  return Promise.all(
    jobs.map(async (job) => {
      const { name } = job.metadata;
      const result = resultOf(job);
      if (result) return { name, measurement: result };
      const pods = await kube.list('Pod', namespace, { [JOB_LABEL]: name });
      return { name, measurement: obstacleTo(pods), idle: idlenessOf(job, pods) };
    }),
  );
}

function resultOf({ metadata, status }: Job): Measurement | undefined {
  const end = status?.conditions?.find(
    ({ type, status }) => status === 'True' && ['Complete', 'Failed'].includes(type),
  );
  if (!end) return undefined;
  if (end.type === 'Complete')
    return { verdict: 'Successful', message: `Job ${metadata.name} completed` };
  return {
    verdict: 'Failed',
    message: `Job ${metadata.name} failed: ${end.reason ?? 'no reason given'}`,
  };
}

function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

function hasEnded({ status }: Pod): boolean {
  return status?.phase === 'Failed' || status?.phase === 'Succeeded';
}

function obstacleTo(pods: readonly Pod[]): Measurement | undefined {
  const waiting = pods
    .filter((pod) => !hasEnded(pod))
    .flatMap(containersOf)
    .map(({ state }) => state?.waiting)
    .find((each) => NEVER_STARTS.includes(each?.reason ?? ''));
  if (!waiting) return undefined;
  const why = [waiting.reason, waiting.message].filter(Boolean).join(': ');
  return { verdict: 'Inconclusive', message: `its Job cannot start: ${why}` };
}

function idlenessOf({ metadata, status }: Job, pods: readonly Pod[]): JobFact['idle'] {
  const live = pods.filter((pod) => !hasEnded(pod));
  const isRunning = (pod: Pod): boolean =>
    pod.status?.phase === 'Running' || containersOf(pod).some(({ state }) => state?.running);
  if (live.some(isRunning)) return undefined;
  const [pending] = live;
  if (pending) return { since: lastChangeOf(pods), reason: whyPending(pending) };
  const reason = 'no pod has been created for it';
  if (pods.length > 0) return { since: lastChangeOf(pods) + MAX_BACKOFF_MS, reason };
  // A pod that has been deleted leaves nothing to tell how long ago it ran.
  const hasHadPods = status?.active ?? status?.failed ?? status?.succeeded;
  return hasHadPods ? undefined : { since: Date.parse(metadata.creationTimestamp), reason };
}

function lastChangeOf(pods: readonly Pod[]): number {
  const times = pods.flatMap((pod) => [
    pod.metadata.creationTimestamp,
    ...containersOf(pod).flatMap(({ state }) => state?.terminated?.finishedAt ?? []),
  ]);
  return Math.max(...times.map((time) => Date.parse(time)));
}

function whyPending(pod: Pod): string {
  const unscheduled = pod.status?.conditions?.find(
    ({ type, status }) => type === 'PodScheduled' && status === 'False',
  );
  if (unscheduled) return `its pod is not scheduled: ${unscheduled.message ?? unscheduled.reason}`;
  const [reason = 'Pending'] = containersOf(pod).flatMap(
    ({ state }) => state?.waiting?.reason ?? [],
  );
  return `its pod is in ${reason}`;
}
