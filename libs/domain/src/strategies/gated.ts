// The verdicts of the gates that stand before a revision's start, or before its next step.
import type { Gate } from '../events/gates';
import type { Hash } from '../events/values';
import { verdictOnGate, type Candidate, type GateVerdict } from '../gates/verdict';
import type { Waiting } from '../release/lifecycle';
import { dependencyOpening, upstreamOf } from '../rollout/dependency';
import { freezeInForce } from '../rollout/freeze';
import { gatesBeforeStart } from '../rollout/gates-ahead';
import { hasImage, imagesOf } from '../rollout/images';
import { formatRolloutId } from '../rollout/rollout-id';
import { revisionOf } from '../rollout/state';
import { count } from '../support/words';
import type { View } from '../world/view';
import { isWayBack } from './rollback-window';

export function verdictsBeforeStart(view: View, waiting: Waiting): readonly GateVerdict[] {
  const { state, seen, now } = view;
  const freeze =
    !waiting.overridden && freezeInForce([state.freeze, seen.releaseGates?.namespaceFreeze], now);
  const gates = gatesBeforeStart(
    state,
    waiting,
    seen.releaseGates?.gates,
    isWayBack(view, waiting.revision),
  );
  const frozen: Gate[] = freeze ? [{ kind: 'freeze', name: 'freeze', ...freeze }] : [];
  return verdictsOn(view, waiting.revision, [...frozen, ...gates]);
}

/** Whether a gate holds the waiting revision back. */
export function isGated(view: View): boolean {
  const { waiting } = view.state;
  return !!waiting && verdictsBeforeStart(view, waiting).some(({ isOpen }) => !isOpen);
}

export function verdictsOn(
  { state, seen, now }: View,
  revision: Hash,
  gates: readonly Gate[],
): readonly GateVerdict[] {
  const { upstreams = new Map(), slot } = seen.releaseGates ?? {};
  const candidate: Candidate = {
    records: revisionOf(state, revision).gates ?? {},
    dependency(gate) {
      const id = upstreamOf(gate.upstream, state.id);
      // One manifest may serve every cluster, the first included.
      if (formatRolloutId(id) === formatRolloutId(state.id))
        return { isOpen: true, reason: 'it is the rollout that the others wait for' };
      const all = imagesOf(state, revision);
      const fresh = all.filter((image) => !hasImage(state, state.stable, image));
      return dependencyOpening(gate, id, upstreams, { all, new: fresh }, now);
    },
    cap({ name, limit, per }) {
      if (slot?.isGranted) return { isOpen: true, reason: 'its turn has come' };
      const inUse = `${slot?.inUse.get(name) ?? 0} of at most ${count(limit, 'release')}`;
      return { isOpen: false, reason: `the ${per} has ${inUse} under way, and teams take turns` };
    },
  };
  return gates.map((gate) => verdictOnGate(gate, candidate, now));
}
