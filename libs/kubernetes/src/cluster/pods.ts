import type { Hash, PodFact, PodTemplate, RolloutId } from '@sluice/domain';
import type { Condition, Pod } from '../objects';
import { pairsIn } from '../selectors';
import { roleOn } from './pod-overlay';
import { sleepMsOf } from './pod-defaults';
import { DELETION_COST, drainEpochOf, hasServingLabel } from './pod-drain';

/** Every container waits for these on its way up. */
const USUAL_WAITS = ['ContainerCreating', 'PodInitializing'];

/** `template` is that of the ReplicaSet or Deployment that has made it. */
export function podFact(id: RolloutId, pod: Pod, revision: Hash, template?: PodTemplate): PodFact {
  const { metadata, spec, status = {} } = pod;
  const { conditions = [], containerStatuses = [], phase } = status;
  const holding = (type: string): Condition | undefined =>
    conditions.find((condition) => condition.type === type && condition.status === 'True');
  const ready = holding('Ready');
  const lastChange = conditions.find(({ type }) => type === 'Ready')?.lastTransitionTime;
  const unscheduled = conditions.find(({ reason }) => reason === 'Unschedulable');
  const waits = containerStatuses.flatMap(({ state }) => state?.waiting?.reason ?? []);
  const gates = (spec.readinessGates ?? []).map(({ conditionType }) => conditionType);
  return {
    name: metadata.name,
    revision,
    ips: status.podIPs?.map(({ ip }) => ip) ?? [],
    createdAt: Date.parse(metadata.creationTimestamp),
    terminating:
      metadata.deletionTimestamp !== undefined || phase === 'Failed' || phase === 'Succeeded',
    containersReady: (ready ?? holding('ContainersReady')) !== undefined,
    runningSince: phase === 'Running' ? runningSince(status) : undefined,
    isUnscheduled: unscheduled !== undefined,
    readySince: ready && Date.parse(ready.lastTransitionTime ?? metadata.creationTimestamp),
    unreadySince: ready ? undefined : Date.parse(lastChange ?? metadata.creationTimestamp),
    pendingGates: gates.filter((gate) => !holding(gate)),
    passedGates: gates.filter((gate) => holding(gate)),
    labels: metadata.labels ?? {},
    sleepMs: sleepMsOf(spec, template?.spec),
    deletionCost: Number(metadata.annotations?.[DELETION_COST]) || 0,
    hasServingLabel: hasServingLabel(id, pod),
    drainEpoch: drainEpochOf(id, pod),
    pairs: pairsIn(metadata.labels),
    role: roleOn(metadata),
    trouble: unscheduled?.reason ?? waits.find((reason) => !USUAL_WAITS.includes(reason)),
  };
}

/** A container that has restarted began its tries when the pod did, whatever it says now. */
function runningSince({
  conditions = [],
  containerStatuses = [],
}: NonNullable<Pod['status']>): number | undefined {
  const unready = conditions.find(({ type }) => type === 'ContainersReady')?.lastTransitionTime;
  const starts = containerStatuses.map(({ restartCount, state }) =>
    restartCount ? unready : state?.running?.startedAt,
  );
  const latest = [unready, ...starts]
    .flatMap((time) => time ?? [])
    .sort()
    .at(-1);
  return latest === undefined ? undefined : Date.parse(latest);
}
