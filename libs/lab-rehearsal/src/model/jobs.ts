import type { Job } from '@sluice/kubernetes';
import { batched, type Clock } from '@sluice/lab-world';
import type { ApiServer } from './api-server';
import { refusalOf } from './quotas';
import { CONTROLLER_LAG_MS, ownerOf } from './replica-sets';

const DEFAULT_BACKOFF_LIMIT = 6;

/** The Job controller for one pod at a time, and the garbage collector for its pods. */
export function runJobs(api: ApiServer, clock: Clock, namespace: string): void {
  let isRefused = false;
  const wake = batched(clock, CONTROLLER_LAG_MS, () => {
    isRefused = false;
    const jobs = api.list('Job', namespace);
    for (const pod of api.list('Pod', namespace)) {
      const owner = ownerOf(pod);
      const isOrphan =
        owner?.kind === 'Job' && !jobs.some(({ metadata }) => metadata.uid === owner.uid);
      if (isOrphan) api.delete('Pod', namespace, pod.metadata.name);
    }
    for (const job of jobs) if (!job.status?.conditions) sync(job);
  });

  function sync({ metadata: { name, uid }, spec }: Job): void {
    const phases = api
      .list('Pod', namespace)
      .filter((pod) => ownerOf(pod)?.uid === uid)
      .map(({ status }) => status?.phase);
    const end = (type: string, reason: string): void => {
      const status = { conditions: [{ type, reason, status: 'True' }] };
      api.patch('Job', namespace, name, { status }, 'status');
    };
    if (phases.includes('Succeeded')) return end('Complete', 'CompletionsReached');
    if (phases.some((phase) => phase !== 'Failed')) return;
    if (phases.length > (spec.backoffLimit ?? DEFAULT_BACKOFF_LIMIT))
      return end('Failed', 'BackoffLimitExceeded');
    const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name, uid, controller: true }];
    const metadata = {
      ...spec.template.metadata,
      namespace,
      generateName: `${name}-`,
      ownerReferences,
    };
    if (refusalOf(() => api.create('Pod', { metadata, spec: spec.template.spec })))
      isRefused = true;
  }

  api.watch('Job', { namespace }, wake);
  api.watch('ResourceQuota', { namespace }, wake);
  api.watch('Pod', { namespace }, (change, pod) => {
    if (ownerOf(pod)?.kind === 'Job' || (isRefused && change === 'deleted')) wake();
  });
}
