// The verify step for a selector (rule 2). A revision has left a Service once it is seen deregistering and
// the settle time has passed. If requests can still reach that Service, its pods run until `RevisionDrained`.
import type { Backend } from '../events/values';
import { REGISTRATION_MS, selectionOf, type LeavingRevision } from '../rollout/intent';
import { nameOf } from '../rollout/names';
import { isAmong, podsWithAddress, targetsOf, timed } from '../safety/evidence';
import { isSelectorWritten } from '../safety/fencing';
import type { PlanContext } from '../strategies/goal';
import { duration } from '../support/words';
import { record, wait, type Moves } from '../world/moves';
import { membersOf, settleMs } from '../world/view';

export function* drainServices(ctx: PlanContext): Moves {
  for (const { backend } of membersOf(ctx)) {
    if (!isSelectorWritten(ctx, backend)) continue;
    for (const entry of selectionOf(ctx.state.intent, backend).leaving)
      yield* drainService(ctx, backend, entry);
  }
}

function* drainService(
  ctx: PlanContext,
  backend: Backend,
  { revision, leftAt, isRegistering }: LeavingRevision,
): Moves {
  const activity = `taking ${nameOf(ctx.state, revision)} out of ${backend}`;
  const drained = record({ type: 'RevisionDrained', backend, revision });
  if (leftAt !== undefined) {
    const until = leftAt + settleMs(ctx) + (isRegistering ? REGISTRATION_MS : 0);
    const reason = isRegistering
      ? 'a registration of its pods may still be on its way'
      : `requests under way are given ${duration(settleMs(ctx))}`;
    if (ctx.now < until) return yield wait('drain', activity, reason, until);
    if (!isRegistering) return yield drained;
  }
  const targets = yield* targetsOf(ctx, backend);
  if (!targets.known) {
    yield wait('drain', activity, targets.reason);
    return;
  }
  const { groups, evidence } = targets.value;
  const stayer = podsWithAddress(ctx, revision).find((pod) =>
    groups.some(({ registered }) => isAmong(registered, pod)),
  );
  if (stayer) yield wait('drain', activity, `${stayer.name} is still a registered target`);
  else if (leftAt !== undefined) yield drained;
  else
    yield record({
      type: 'PodsLeft',
      backend,
      revision,
      evidence: timed(evidence),
    });
}
