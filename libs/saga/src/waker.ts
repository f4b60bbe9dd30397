import type { ReconcileSchedule } from '@sluice/event-store';

const QUIET_MS = 50;
const RETRY_MS = 1000;
/** More than this at one moment are treated as bulk too, as when several watches have listed one page each. */
const FLOOD = 200;
const BACKLOG_PER_ROUND = 3;
/** A worker that has just begun to list is at its busiest, and may not know its shard yet. */
const BULK_DELAY_MS = 3000;
/** A pass any sooner may be that of a worker which is giving the namespace up, and will not follow its objects. */
const HAND_OVER_MS = 5000;

export interface WakerPorts {
  readonly schedule: Pick<ReconcileSchedule, 'wake'>;
  /** May take until the passes have run. It never rejects. */
  addJobs(streams: readonly string[]): Promise<unknown>;
  sleep(ms: number): Promise<void>;
  onError(error: unknown): void;
}

/**
 * Turns changes into jobs: the first at once, and those that follow in rounds. A flood is let
 * through a little at a time, so that it never stands ahead of a release.
 */
export class Waker {
  private readonly fresh = new Set<string>();
  /** With the round in which each was last heard of. */
  private readonly backlog = new Map<string, number>();
  private rounds = 0;
  private isBusy = false;
  /** While the passes for one part of the backlog are under way, no other part is let through. */
  private isBacklogHeld = false;

  constructor(private readonly ports: WakerPorts) {}

  readonly wake = (stream: string, isInBulk = false): void => {
    if (isInBulk && this.backlog.size === 0 && !this.isBacklogHeld)
      void this.holdBacklogFor(this.ports.sleep(BULK_DELAY_MS));
    if (isInBulk) this.backlog.set(stream, this.rounds);
    else this.fresh.add(stream);
    if (!this.isBusy) void this.deliver();
  };

  private async deliver(): Promise<void> {
    const { schedule, addJobs, sleep, onError } = this.ports;
    this.isBusy = true;
    while (this.fresh.size + this.backlog.size > 0) {
      const takesBacklog = !this.isBacklogHeld;
      const round = this.nextRound(takesBacklog ? BACKLOG_PER_ROUND : 0);
      const streams = [...round.keys()];
      try {
        const idle = round.size > 0 ? await schedule.wake(streams, [...round.values()]) : [];
        const jobs = idle.length > 0 ? addJobs(idle) : undefined;
        if (jobs && takesBacklog && this.backlog.size > 0) void this.holdBacklogFor(jobs);
      } catch (error) {
        // A watch will not report these changes again, so keep them until the database is back.
        onError(error);
        for (const stream of streams) this.fresh.add(stream);
        await sleep(RETRY_MS);
      }
      await sleep(QUIET_MS);
    }
    this.isBusy = false;
  }

  private async holdBacklogFor(wait: Promise<unknown>): Promise<void> {
    this.isBacklogHeld = true;
    await wait;
    this.isBacklogHeld = false;
  }

  /** Streams, each with the least age of its news. */
  private nextRound(fromBacklog: number): ReadonlyMap<string, number> {
    const { fresh, backlog } = this;
    const round = new Map<string, number>();
    this.rounds++;
    for (const stream of fresh) {
      if (fresh.size > FLOOD) backlog.set(stream, this.rounds);
      else round.set(stream, 0);
    }
    fresh.clear();
    for (const stream of round.keys()) backlog.delete(stream);
    const most = round.size + fromBacklog;
    for (const [stream, heardIn] of backlog) {
      if (round.size === most) break;
      round.set(stream, Math.max(0, (this.rounds - heardIn) * QUIET_MS - HAND_OVER_MS));
      backlog.delete(stream);
    }
    return round;
  }
}
