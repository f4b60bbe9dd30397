import { sizeOf } from '../rollout/state';
import { podsFor } from '../spec/replicas';
import { resize, writeReplicaSets } from '../steps/pods/replica-sets';
import type { Moves } from '../world/moves';
import type { View } from '../world/view';

/** With no wiring to plan against, whatever has pods grows with the replicas, and nothing else changes. */
export function* keepServing(view: View): Moves {
  const { state } = view;
  const { stable, replicas, intent } = state;
  if (stable && sizeOf(state, stable) < replicas) yield resize(view, stable, replicas);
  for (const [revision, size] of Object.entries(intent.sizes)) {
    const inProportion =
      size.rolloutReplicas > 0 ? podsFor(replicas, size.replicas / size.rolloutReplicas) : 0;
    if (size.rolloutReplicas < replicas && size.replicas < inProportion)
      yield resize(view, revision, inProportion);
  }
  yield* writeReplicaSets(view, 'growOnly');
}
