import { expect, it } from 'vitest';
import type { KubeClient } from '../client';
import { readJobs } from './jobs';

const at = (minute: number): string => new Date(minute * 60_000).toISOString();
const waiting = (reason: string) => [{ state: { waiting: { reason } } }];

/** The Job was created in minute 1, and its pods in minute 2. */
async function factFor(statuses: object[], status = {}) {
  const job = { metadata: { name: 'soak', creationTimestamp: at(1) }, status };
  const pods = statuses.map((each) => ({ metadata: { creationTimestamp: at(2) }, status: each }));
  const kube = { list: async (kind: string) => (kind === 'Job' ? [job] : pods) };
  const [fact] = await readJobs(kube as unknown as KubeClient, { namespace: 'lab', name: 'shop' });
  return fact!;
}

it.each(['ErrImageNeverPull', 'CreateContainerConfigError'])('%s is a verdict', async (reason) => {
  const { measurement } = await factFor([{ phase: 'Pending', containerStatuses: waiting(reason) }]);
  expect(measurement).toEqual({
    verdict: 'Inconclusive',
    message: `its Job cannot start: ${reason}`,
  });
});

const unscheduled = { type: 'PodScheduled', status: 'False', message: '0/3 nodes are available' };
const ended = [{ state: { terminated: { finishedAt: at(30) } } }];

it.each([
  [[], 1, 'no pod has been created'],
  [[{ phase: 'Pending', conditions: [unscheduled] }], 2, '0/3 nodes are available'],
  [[{ containerStatuses: waiting('ContainerCreating') }], 2, 'ContainerCreating'],
  [[{ phase: 'Pending', initContainerStatuses: ended }], 30, 'Pending'],
  [[{ phase: 'Failed', containerStatuses: ended }], 36, 'no pod has been created'],
])('a Job with the pods %j is idle from minute %i', async (pods, minute, reason) => {
  expect(await factFor(pods)).toEqual({
    name: 'soak',
    idle: { since: minute * 60_000, reason: expect.stringContaining(reason) },
  });
});

it.each([
  [[{ phase: 'Running' }], {}],
  [[{ phase: 'Pending', initContainerStatuses: [{ state: { running: {} } }] }], {}],
  [[], { failed: 1 }],
])('a Job with the pods %j and the status %j is not idle', async (pods, status) => {
  expect(await factFor(pods, status)).toEqual({ name: 'soak' });
});
