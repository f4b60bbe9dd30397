import type { JobFact, Measurement, PodMetadata, RolloutId } from '@sluice/domain';
import type { KubeClient, NewObject } from '../client';
import type { Job, Pod } from '../objects';
import { ROLLOUT_LABEL } from '../selectors';

/** On a Job's pods, which must not be taken for the rollout's own. */
const JOB_LABEL = 'sluice/job';
const NEVER_STARTS = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName'];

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
      const own = { [JOB_LABEL]: job.metadata.name };
      const measurement = resultOf(job) ?? obstacleTo(await kube.list('Pod', namespace, own));
      return { name: job.metadata.name, measurement };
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

function obstacleTo(pods: readonly Pod[]): Measurement | undefined {
  const reason = pods
    .flatMap(({ status }) => status?.containerStatuses ?? [])
    .map(({ state }) => state?.waiting?.reason ?? '')
    .find((each) => NEVER_STARTS.includes(each));
  return reason
    ? { verdict: 'Inconclusive', message: `its Job cannot start: ${reason}` }
    : undefined;
}
