import type { Pod } from '@sluice/kubernetes';
import { findRoute, laneName, type Lane, type Route } from '../stand-ins/router';
import type { World } from '../stand-ins/world';
import { isReady } from '../support/objects';
import type { Entrance, Entrances } from './entrances';
import { podsOn } from './pods';
import { laneShares } from './traffic';

/** Weights that are only marked to be told apart differ by less than this. */
const SMALLEST_RAISE = 0.02;
/** To notice, and for pods that take over to settle, on top of the world's own lags. */
const REACTION_MS = 120_000;

/**
 * The lanes whose failures are the world's doing, because it took their pods away. A lane is
 * excused until it serves again, or until the controller moves requests to it from one that can.
 * With a sound fallback, it is excused only for as long as moving its requests there takes.
 */
export class ExcusedFailures {
  /** The version that the controller calls stable. Undefined while it cannot be expected to act. */
  fallback: string | undefined;
  previews: readonly string[] = [];
  private readonly stricken = new Map<string, Lane>();
  private readonly excusedUntil = new Map<string, number>();
  private readonly movableSince = new Map<string, number>();
  private readonly written = new Map<Entrance, Route>();
  private readonly lost = new Set<string>();
  /** A pod that was on its way into a lane when it was lost arrives there all the same. */
  private blows: { pods: readonly Pod[]; at: number; echoesUntil: number }[] = [];

  constructor(
    private readonly world: World,
    private readonly entrances: Entrances,
  ) {}

  /** To be called just before the world breaks or evicts these pods. */
  strike(pods: readonly Pod[]): void {
    this.noticeRaises();
    for (const { metadata } of pods) this.lost.add(metadata.name);
    const { targetLag, healthCheck, targetPropagation } = this.world.settings;
    const at = this.world.clock.now();
    this.blows.push({ pods, at, echoesUntil: at + targetLag + healthCheck + targetPropagation });
    this.markLanesWith(pods, Infinity);
  }

  /** Lanes that have been released since `at` are the controller's business again. */
  private markLanesWith(pods: readonly Pod[], at: number): void {
    const { world } = this;
    const isLost = (name = ''): boolean => pods.some(({ metadata }) => metadata.name === name);
    for (const router of world.routers) {
      const listeners = [...router.inForce(), ...router.written()];
      for (const leg of listeners.flatMap(({ routes }) => routes).flatMap(({ legs }) => legs)) {
        const hit =
          podsOn(world, leg.lane).some(({ metadata }) => isLost(metadata.name)) ||
          router.reach(leg).targets.some((target) => isLost(world.kubelet.at(target)?.name));
        const name = laneName(leg.lane);
        if (hit && (this.excusedUntil.get(name) ?? 0) < at) this.stricken.set(name, leg.lane);
      }
    }
  }

  isLost(pod: string): boolean {
    return this.lost.has(pod);
  }

  /** Whether a request that was sent to the lane at `sentAt` had no chance. */
  excuses(lane: Lane, sentAt: number): boolean {
    const name = laneName(lane);
    if (sentAt > (this.movableSince.get(name) ?? Infinity) + this.timeToMove()) return false;
    return this.stricken.has(name) || sentAt <= (this.excusedUntil.get(name) ?? -Infinity);
  }

  review(): void {
    this.blows = this.blows.filter(({ echoesUntil }) => echoesUntil >= this.world.clock.now());
    for (const { pods, at } of this.blows) this.markLanesWith(pods, at);
    if (this.stricken.size === 0) return;
    this.noticeRaises();
    this.noticeWaysOut();
    if (this.blows.length > 0) return;
    for (const [name, lane] of this.stricken) if (this.servesAgain(lane)) this.release(name);
  }

  /** The fallback may have to grow first, and a rule that is under way has to land before the next. */
  private timeToMove(): number {
    const { podStart, targetLag, healthCheck, targetPropagation, ...rules } = this.world.settings;
    const shift = 2 * (rules.ruleLag + rules.listenerSkew) + rules.weightPropagation;
    return REACTION_MS + podStart + targetLag + healthCheck + targetPropagation + 2 * shift;
  }

  private noticeWaysOut(): void {
    const { world, fallback } = this;
    const { awsThrottled, throttledCalls, images } = world.settings;
    const isSound =
      fallback !== undefined &&
      !awsThrottled &&
      throttledCalls.length === 0 &&
      !images[fallback]?.neverReady &&
      !world.kubelet.brokenVersions.has(fallback);
    for (const [name, lane] of this.stricken) {
      // A preview has nowhere else to go, and a leg at weight 0 has nothing left to move. Any other
      // Service can be given the fallback's pods.
      const isBeside = ({ route }: Entrance): boolean =>
        !!route?.legs.some((leg) => laneName(leg.lane) === name && leg.weight > 0) &&
        (route.legs.length > 1 || !this.previews.includes(lane.service));
      const isDead = this.soundPods(lane).length === 0;
      if (!isSound || !isDead || !this.entrances.all().some(isBeside))
        this.movableSince.delete(name);
      else if (!this.movableSince.has(name)) this.movableSince.set(name, world.clock.now());
    }
  }

  private release(lane: string): void {
    this.movableSince.delete(lane);
    if (this.stricken.delete(lane)) this.excusedUntil.set(lane, this.world.clock.now());
  }

  private soundPods(lane: Lane): Pod[] {
    return podsOn(this.world, lane).filter(
      (pod) => isReady(pod) && !this.lost.has(pod.metadata.name),
    );
  }

  /** Each of its pools holds only pods that answer, and one of them is there to stay. */
  private servesAgain(lane: Lane): boolean {
    const staying = this.soundPods(lane).map(({ status }) => status?.podIP);
    if (staying.length === 0) return false;
    return this.entrances.all().every(({ router, route }) =>
      (route?.legs ?? [])
        .filter((leg) => laneName(leg.lane) === laneName(lane))
        .map((leg) => router.reach(leg).targets)
        .every(
          (targets) =>
            targets.some((target) => staying.includes(target)) &&
            targets.every((target) => this.world.kubelet.at(target)?.state === 'answering'),
        ),
    );
  }

  /** An evicted pod with no sleep is gone before the data plane knows, and no controller sees it there. */
  private hasUnseenLoss(lane: Lane): boolean {
    const hasEnded = ({ status }: Pod): boolean =>
      this.world.kubelet.at(status?.podIP ?? '')?.state === 'ended';
    return this.blows.some(({ pods }) => pods.some(hasEnded)) && this.soundPods(lane).length > 0;
  }

  private noticeRaises(): void {
    for (const entrance of this.entrances.all().filter(({ plain }) => plain)) {
      const { router, call } = entrance;
      const route = findRoute(router.written(), call.listener, call);
      if (!route) continue;
      const earlier = this.written.get(entrance);
      this.written.set(entrance, route);
      if (!earlier) continue;
      const [before, now] = [laneShares(earlier), laneShares(route)];
      const gain = (lane: string): number => (now.get(lane) ?? 0) - (before.get(lane) ?? 0);
      // Some routes no longer list a lane that has lost all its weight.
      const left = earlier.legs
        .filter(({ lane }) => gain(laneName(lane)) < -SMALLEST_RAISE)
        .flatMap(({ lane }) => this.soundPods(lane));
      for (const { lane } of route.legs.filter((leg) => gain(laneName(leg.lane)) > 0)) {
        // Requests that stay with the very same pods are no worse off.
        const own = this.soundPods(lane);
        if (left.some((pod) => !own.includes(pod)) && !this.hasUnseenLoss(lane))
          this.release(laneName(lane));
      }
    }
  }
}
