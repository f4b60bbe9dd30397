import type { RolloutSpec } from '@sluice/domain';
import {
  describeShares,
  isReady,
  isTerminating,
  livePods,
  sleep,
  tagOf,
  trafficOf,
  versionsOf,
} from '@sluice/lab-world';
import { firstMismatch, type Mismatch } from '../scenario/checks';
import { POLL_MS, type Player } from '../scenario/player';
import { isRehearsed, versionName } from './pods';

/** Long enough for a step's weight to carry requests. Not whole, so that no pause ends just then. */
const PAUSE_MS = 5500;
/** How long nothing may happen, besides the Rollout's own settle time. */
const STALL_MS = 120_000;

/** Starts releases, promotes them, and tells how far they have come. */
export class Releases {
  replicas: number;
  /** Every version that has been seen to be stable. */
  readonly promoted = new Set<string>();
  private versions = 1;

  constructor(
    readonly player: Player,
    readonly spec: RolloutSpec,
  ) {
    this.replicas = player.rollout.spec.replicas ?? 1;
  }

  get stable(): string {
    const revision = this.player.lastKnownStatus?.revisions.find(({ role }) => role === 'stable');
    return tagOf(revision?.images[0] ?? '');
  }

  /** Deploys a version that has never run. */
  async start(): Promise<string> {
    const version = versionName(++this.versions);
    await this.player.play({ deploy: version });
    return version;
  }

  /** Waits until the version is stable and serves alone, at full size. */
  finish(version: string): Promise<void> {
    return this.until(
      () =>
        firstMismatch({ phase: 'Healthy' }, this.player) ??
        (this.stable === version ? undefined : `${this.stable} is stable, not ${version}`) ??
        this.whyNotAlone(version),
    );
  }

  /** `kept` is an aborted version whose pods may stay. */
  whyNotAlone(version: string, kept?: string): Mismatch {
    const { world, rollout } = this.player;
    const size = { [version]: this.replicas };
    const isOther = (each: string): boolean => each !== version && isRehearsed(each);
    const running = versionsOf(world.mirror.all('Pod').filter((pod) => !isTerminating(pod)));
    const left = running.find((each) => isOther(each) && each !== kept);
    const preview = kept && rollout.spec.strategy.blueGreen?.previewService;
    const splits = kept && this.spec.wiring.kind === 'basic' ? [] : trafficOf(world, preview);
    const stray = splits.find((shares) => [...shares.keys()].some(isOther));
    return (
      firstMismatch({ pods: size, minPods: size }, this.player) ??
      (left && `${left} still has pods`) ??
      (stray && `traffic goes to ${describeShares(stray)}`)
    );
  }

  /** It takes requests or, with no router to give it any, waits for a promotion. */
  isUnderWay(version: string): boolean {
    const { world, status } = this.player;
    if (!livePods(world, version).some(isReady)) return false;
    const isWaiting = status?.phase === 'Paused' && this.spec.wiring.kind !== 'routed';
    return isWaiting || trafficOf(world).some((shares) => shares.has(version));
  }

  /** Promotes each pause until nothing is amiss. Rejects once the rollout has stopped moving. */
  async until(mismatch: () => Mismatch): Promise<void> {
    const { player, spec } = this;
    const { clock, transcript } = player.world;
    const stallMs = STALL_MS + 2 * spec.settings.settleMs;
    const start = clock.now();
    const deadline = start + stallMs * (spec.steps.length + this.replicas + 2);
    for (let pausedAt: number | undefined; ; await sleep(clock, POLL_MS)) {
      await player.askStatus();
      this.promoted.add(this.stable);
      const found = mismatch();
      if (!found) return;
      const now = clock.now();
      if (now >= Math.min(deadline, Math.max(start, transcript.at(-1)?.at ?? 0) + stallMs))
        throw player.failure(`after ${Math.round((now - start) / 1000)} s, ${found}`);
      pausedAt = player.status?.phase === 'Paused' ? (pausedAt ?? now) : undefined;
      if (pausedAt === undefined || now < pausedAt + PAUSE_MS) continue;
      pausedAt = undefined;
      player.world.note(() => 'SCRIPT promote');
      await player.play('promote');
    }
  }
}
