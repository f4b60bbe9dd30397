// Folds the events of pods that leave their Services before they go. steps/pods/drain-pods.ts says when and why.
import type { PodDrainEvent } from '../events/events';
import { filterRecord, mapRecord } from '../support/records';
import {
  isDrainingPods,
  podsToStay,
  REGISTRATION_MS,
  type DrainingPod,
  type Intent,
  type PodDrain,
} from './intent';
import type { Rollout } from './state';

export function evolvePodDrain(state: Rollout, event: PodDrainEvent, at: number): Intent {
  const { intent } = state;
  const epoch = intent.epoch + 1;
  if (event.type === 'PodDrainStarted') {
    const { revision, services, serving } = event;
    const entry: DrainingPod = { revision, epoch, since: at, services, stage: { name: 'leaving' } };
    const before = isDrainingPods(intent) ? intent.podDrain : undefined;
    const pods = { ...before?.pods, ...Object.fromEntries(event.pods.map((pod) => [pod, entry])) };
    // A second batch must not hide a rise of the replicas from the first.
    const isJoining = Object.values(before?.pods ?? {}).some(
      ({ stage }) => stage.name === 'leaving',
    );
    const replicas = Math.min(
      state.replicas,
      (isJoining ? before?.replicas : undefined) ?? Infinity,
    );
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
    case 'PodDrainRecalled': {
      // The rise is heeded now. Carried into the next batch, it would recall that one too, without end.
      const serving = podsToStay(drain, state.replicas);
      const recalled = changed(event.pods, { epoch, stage: { name: 'recalled' } });
      return { ...intent, epoch, podDrain: { ...recalled, serving, replicas: state.replicas } };
    }
    case 'PodDrainEnded': {
      const pods = filterRecord(drain.pods, (name) => !event.pods.includes(name));
      // No pod leaves a Service before those that stay are labelled.
      const recalled = event.pods.filter(
        (name) => drain.labelledAt !== undefined && drain.pods[name]?.stage.name === 'recalled',
      );
      return { ...withRecalled(intent, recalled, at), podDrain: { ...drain, pods, endedAt: at } };
    }
  }
}

function withRecalled(intent: Intent, pods: readonly string[], at: number): Intent {
  if (pods.length === 0) return intent;
  const recent = Object.entries(intent.recalledAt ?? {}).filter(
    ([, since]) => at < since + REGISTRATION_MS,
  );
  const recalledAt = Object.fromEntries([...recent, ...pods.map((pod) => [pod, at] as const)]);
  return { ...intent, recalledAt };
}

/** A pod that is recalled is registered afresh, so it is proven afresh. */
function withoutPods(proofs: Intent['proofs'], pods: readonly string[]): Intent['proofs'] {
  const stays = (key: string): boolean => !pods.some((pod) => key.startsWith(`${pod}@`));
  return mapRecord(proofs, (byRevision) =>
    mapRecord(byRevision, (all) => filterRecord(all, stays)),
  );
}
