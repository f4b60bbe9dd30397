// The order of a run's promotions and rollbacks, from the world alone. Sluice is not asked.
import {
  isJobPod,
  isTerminating,
  livePods,
  trafficOf,
  versionOf,
  type Cancel,
  type World,
} from '@sluice/lab-world';
import type { Mismatch } from '../scenario/checks';

/** Shares are sums of quotients. */
const ALL = 1 - 1e-9;

/** When a run's version came to one member, and when it left. Infinity: not so far. */
export class Milestones {
  /** Its first pod. */
  startedAt = Infinity;
  /** It gets every request. */
  promotedAt = Infinity;
  /** After that, another version gets a new pod or a request. */
  leavingAt = Infinity;
  /** Since when it has got no request. */
  withdrawnAt = -Infinity;
  private otherPods = 0;
  readonly stop: Cancel;

  constructor(
    readonly member: string,
    readonly version: string,
    private readonly world: World,
    private readonly preview: string | undefined,
  ) {
    this.stop = world.onChange(() => this.look());
    this.look();
  }

  private look(): void {
    const { world, version } = this;
    const now = world.clock.now();
    const shares = trafficOf(world, this.preview).map((each) => each.get(version) ?? 0);
    const hasAll = shares.length > 0 && shares.every((share) => share >= ALL);
    const { length: otherPods } = world.mirror
      .all('Pod')
      .filter((pod) => !isTerminating(pod) && !isJobPod(pod) && versionOf(pod.spec) !== version);
    if (livePods(world, version).length > 0) this.startedAt = Math.min(this.startedAt, now);
    if (this.promotedAt < Infinity && (!hasAll || otherPods > this.otherPods))
      this.leavingAt = Math.min(this.leavingAt, now);
    if (hasAll) this.promotedAt = Math.min(this.promotedAt, now);
    this.withdrawnAt = shares.some((share) => share > 0)
      ? Infinity
      : Math.min(this.withdrawnAt, now);
    this.otherPods = otherPods;
  }
}

type Times = Pick<
  Milestones,
  'member' | 'version' | 'startedAt' | 'promotedAt' | 'leavingAt' | 'withdrawnAt'
>;
type Groups = readonly (readonly Times[])[];

/** Each member with every member of a later group. */
function pairsOf(groups: Groups): (readonly [Times, Times])[] {
  return groups.flatMap((group, index) =>
    group.flatMap((first) =>
      groups
        .slice(index + 1)
        .flat()
        .map((later) => [first, later] as const),
    ),
  );
}

/** Each has been promoted, and had no pod before the groups ahead of it got every request. */
export function promotionMismatch(groups: Groups): Mismatch {
  const early = pairsOf(groups).find(([first, later]) => later.startedAt < first.promotedAt);
  if (early) return `${early[1].member} started before ${early[0].member} was promoted`;
  const missing = groups.flat().find(({ promotedAt }) => promotedAt === Infinity);
  return missing && `${missing.member} has never given ${missing.version} all its requests`;
}

/** Each has come back off its version: group by group, and those that were promoted one at a time. */
export function rollbackMismatch(groups: Groups): Mismatch {
  const all = groups.flat();
  const inTurn = all
    .filter(({ leavingAt }) => leavingAt < Infinity)
    .sort((a, b) => a.leavingAt - b.leavingAt);
  const early = [...pairsOf(groups), ...pairsOf(inTurn.map((each) => [each]))].find(
    ([first, later]) => later.leavingAt < first.withdrawnAt,
  );
  if (early)
    return `${early[1].member} began to go back while ${early[0].member} still sent requests to ${early[0].version}`;
  const unstarted = all.find(({ startedAt }) => startedAt === Infinity);
  if (unstarted) return `${unstarted.member} has never run ${unstarted.version}`;
  const serving = all.find(({ withdrawnAt }) => withdrawnAt === Infinity);
  return serving && `${serving.member} still sends requests to ${serving.version}`;
}
