// Writes the selectors that selector-switch.ts has recorded, once each is safe to write.
import type { Backend, Hash } from '../events/values';
import { includes, isPair, pairOf, selectionOf } from '../rollout/intent';
import { roleKeysOf, sizeOf } from '../rollout/state';
import { describeReadiness } from '../safety/capacity';
import { carriesAll, CONTROLLER_LAG_MS, isExposed } from '../safety/drain';
import { missingPods } from '../safety/fallback';
import { isSelectorWritten } from '../safety/fencing';
import { isService, type ManagedBackend } from '../spec/layout';
import { wantedBy, type PlanContext } from '../strategies/goal';
import { record, wait, type Moves } from '../world/moves';
import { membersOf, readyPods, settleMs } from '../world/view';
import { carriesPair } from './pods/overlay';
import { activityOf, isNarrowingTo, servingBehind } from './selector-switch';

export function* writeSelectors(ctx: PlanContext): Moves {
  for (const member of membersOf(ctx)) {
    const { backend } = member;
    if (!ctx.seen.selectors[backend] || isSelectorWritten(ctx, backend)) continue;
    const { selects, epoch } = selectionOf(ctx.state.intent, backend);
    if (isPair(selects) && !(yield* isLabelled(ctx, backend, selects))) continue;
    if (yield* isOutgrown(ctx, member)) continue;
    yield {
      effect: {
        kind: isService(backend) ? 'writeService' : 'writeSubset',
        backend,
        selects,
        epoch,
        roleKeys: roleKeysOf(ctx.state.config.settings),
      },
    };
  }
}

/**
 * A switch can be recorded long before it is written, and the replicas may have risen in between.
 * The pair then stays for as long as the pods that take over are starting.
 */
function* isOutgrown(ctx: PlanContext, member: ManagedBackend): Moves<boolean> {
  // An abort has to wait for this write, so none is held for a revision that is no longer wanted.
  const revision = wantedBy(ctx.goal, member.backend);
  if (!revision || !isNarrowingTo(ctx, member, revision)) return false;
  const othersServe = servingBehind(ctx, member).some((pod) => pod.revision !== revision);
  if (!othersServe || !carriesAll(ctx, member) || !isExposed(ctx, member)) return false;
  const ready = readyPods(ctx, revision).length;
  const pods = Math.min(ctx.state.replicas, sizeOf(ctx.state, revision));
  if (ready + missingPods(ctx, revision) >= pods) return false;
  const reason = describeReadiness(ctx, revision, ready, pods);
  yield wait('selector-switch', activityOf(ctx, member.backend, revision), reason);
  return true;
}

/** Labels and selectors travel apart, so the pods that serve get theirs a while before it is asked for. */
function* isLabelled(
  ctx: PlanContext,
  backend: Backend,
  pair: readonly [Hash, Hash],
): Moves<boolean> {
  const { epoch, labelledAt } = selectionOf(ctx.state.intent, backend);
  const found = ctx.seen.selectors[backend]?.selects ?? 'all';
  // After drift the second may be selected already, under another label.
  const serving = includes(found, pair[1]) ? pair : [pair[0]];
  if (!serving.every((revision) => carriesPair(ctx, revision, pairOf(pair, epoch)))) return false;
  if (labelledAt === undefined) yield record({ type: 'PairLabelled', backend });
  const lag = isService(backend) ? Math.min(settleMs(ctx), CONTROLLER_LAG_MS) : settleMs(ctx);
  const until = (labelledAt ?? ctx.now) + lag;
  if (until <= ctx.now) return true;
  yield wait(
    'selector-switch',
    activityOf(ctx, backend, pair[1]),
    'a new pod label is spreading',
    until,
  );
  return false;
}
