// The state of the pods that are taken out of their Services before they go. plan/drain-pods.ts
// says when and why.
import type { PodDrainEvent } from './events';
import type { Backend } from './layout';
import { filterRecord, mapRecord } from './records';
import type { Hash, Intent, Rollout } from './rollout';

export interface PodDrain {
  /** Since when there have been pods to drain without a break. Narrowed Services bear it. */
  readonly epoch: number;
  /** By name. */
  readonly pods: Readonly<Record<string, DrainingPod>>;
  /** How many other pods served when the latest of them were chosen. */
  readonly serving: number;
  /** The rollout's replicas at that time. */
  readonly replicas: number;
  /** When every pod that stays was seen to carry the label that keeps it in its Services. */
  readonly labelledAt?: number | undefined;
  /** When the last pod went. */
  readonly endedAt?: number | undefined;
}

export interface DrainingPod {
  readonly revision: Hash;
  readonly epoch: number;
  readonly since: number;
  /** Those that could send it requests when it was chosen. */
  readonly services: readonly Backend[];
  readonly stage:
    | { readonly name: 'leaving' | 'drained' | 'recalled' }
    | { readonly name: 'left'; readonly at: number };
}

export function isDrainingPods({ podDrain }: Intent): boolean {
  return Object.keys(podDrain?.pods ?? {}).length > 0;
}

/** Whether its ReplicaSet keeps a place for it, beyond the revision's size. */
export function isHeldOver(pod: DrainingPod | undefined): boolean {
  return pod?.stage.name === 'leaving' || pod?.stage.name === 'left';
}

export function evolvePodDrain(state: Rollout, event: PodDrainEvent, at: number): Intent {
  const { intent, replicas } = state;
  const epoch = intent.epoch + 1;
  if (event.type === 'PodDrainStarted') {
    const { revision, services, serving } = event;
    const entry: DrainingPod = { revision, epoch, since: at, services, stage: { name: 'leaving' } };
    const before = isDrainingPods(intent) ? intent.podDrain : undefined;
    const pods = { ...before?.pods, ...Object.fromEntries(event.pods.map((pod) => [pod, entry])) };
    const podDrain = { epoch, ...before, pods, serving, replicas };
    return { ...intent, epoch, podDrain, proofs: withoutPods(intent.proofs, event.pods) };
  }
  const drain = intent.podDrain;
  if (!drain) throw new Error(`${event.type} came with no pod draining`);
  const changed = (names: readonly string[], change: Partial<DrainingPod>): PodDrain => {
    const entries = Object.entries(drain.pods).map(
      ([name, pod]) => [name, names.includes(name) ? { ...pod, ...change } : pod] as const,
    );
    return { ...drain, pods: Object.fromEntries(entries) };
  };
  switch (event.type) {
    case 'ServingPodsLabelled':
      return { ...intent, podDrain: { ...drain, labelledAt: at } };
    case 'PodsLeftServices':
      return { ...intent, podDrain: changed(event.pods, { stage: { name: 'left', at } }) };
    case 'PodsDrained':
      return { ...intent, podDrain: changed(event.pods, { stage: { name: 'drained' } }) };
    case 'PodDrainRecalled':
      return {
        ...intent,
        epoch,
        podDrain: changed(event.pods, { epoch, stage: { name: 'recalled' } }),
      };
    case 'PodDrainEnded': {
      const pods = filterRecord(drain.pods, (name) => !event.pods.includes(name));
      return { ...intent, podDrain: { ...drain, pods, endedAt: at } };
    }
  }
}

/** A pod that is recalled is registered afresh, so it is proven afresh. */
function withoutPods(proofs: Intent['proofs'], pods: readonly string[]): Intent['proofs'] {
  const stays = (key: string): boolean => !pods.some((pod) => key.startsWith(`${pod}@`));
  return mapRecord(proofs, (byRevision) =>
    mapRecord(byRevision, (all) => filterRecord(all, stays)),
  );
}
