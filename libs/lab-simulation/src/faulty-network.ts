import { LogUnavailable } from '@sluice/event-store';
import { KubeError } from '@sluice/kubernetes';
import { JOB_DELAY_MS, type Exchange, type Killable, type Network } from '@sluice/lab-rehearsal';
import { entry, sleep, type Clock, type World } from '@sluice/lab-world';
import { Elbv2Error } from '@sluice/routers';
import { RandomSource } from './random-source';
import type { Fault, Trial } from './trial';

/** A pass reads many times for each write, and could never end if reads failed as often. */
const READS_PER_WRITE = 10;
const TIMEOUT_MS = 10_000;
/** From just past a worker's lease to long enough for a release to have moved on. */
const STALL_MS = [16_000, 600_000] as const;
const LONGEST_SKEW_MS = 600_000;
/** Several times what the longest script calls for. */
const MOST_WRITES = 5_000;

const never = (): Promise<never> => new Promise(() => undefined);

/** Everything that can go wrong between a worker and Kubernetes, AWS, Postgres and its queue. */
export class FaultyNetwork implements Network {
  active = false;
  injected = 0;
  writes = 0;
  /** Those that have stalled or timed out, and are still to land, even if their worker is killed. */
  lateWrites = 0;
  /** The last write to the cluster or the log that a worker tried. */
  lastWrite = { at: -Infinity, what: '' };
  onRestless: (message: string) => void = () => undefined;
  private onHeldWrite: () => void = () => undefined;
  private readonly random: RandomSource;
  private readonly skews = new Map<Killable, number>();

  constructor(
    private readonly trial: Pick<Trial, 'seed' | 'faults'>,
    private readonly clock: Clock,
    private readonly world: Pick<World, 'note'>,
  ) {
    this.random = new RandomSource(~trial.seed);
  }

  carry<T>(worker: Killable, exchange: Exchange, perform: () => Promise<T>): Promise<T> {
    if (exchange.writes) {
      this.writes++;
      this.lastWrite = { at: this.clock.now(), what: describe(exchange) };
    }
    // Two steps that undo each other would fill the simulated hours with writes, which takes days.
    if (this.writes > MOST_WRITES) {
      this.onRestless(
        `it has made ${MOST_WRITES} writes, of which the last is ${this.lastWrite.what}`,
      );
      return never();
    }
    return this.active ? this.carryBadly(worker, exchange, perform) : perform();
  }

  /** Resolves when the next write to the cluster is held up on its way. */
  heldWrite(): Promise<void> {
    return new Promise((resolve) => (this.onHeldWrite = resolve));
  }

  jobDelays(): readonly number[] {
    if (!this.strikes('badJob')) return [JOB_DELAY_MS];
    const late = this.random.magnitude(10, 60_000);
    return this.random.pick<number[]>([[], [late], [JOB_DELAY_MS, JOB_DELAY_MS, late]]);
  }

  watchDelay(): number | undefined {
    if (!this.strikes('badWatch')) return 0;
    return this.random.pick([undefined, this.random.magnitude(10, 60_000)]);
  }

  metricTrouble(): 'slow' | 'down' | 'NaN' | undefined {
    return this.strikes('badMetric') ? this.random.pick(['slow', 'down', 'NaN']) : undefined;
  }

  skew(worker: Killable): number {
    if (!this.active || !this.trial.faults.skew) return 0;
    return entry(this.skews, worker, () => {
      this.injected++;
      return this.random.between(-LONGEST_SKEW_MS, LONGEST_SKEW_MS);
    });
  }

  private async carryBadly<T>(
    worker: Killable,
    exchange: Exchange,
    perform: () => Promise<T>,
  ): Promise<T> {
    const { to, writes } = exchange;
    const happens = (fault: Fault, how: string): boolean => {
      if (!this.strikes(fault, writes ? 1 : READS_PER_WRITE)) return false;
      this.world.note(() => `FAULT ${worker.name}, ${describe(exchange)}: ${how}`);
      if (writes && to === 'kubernetes' && ['stall', 'lateWrite'].includes(fault))
        this.onHeldWrite();
      return true;
    };
    const interruption = async (when: 'before it' | 'after it'): Promise<void> => {
      const heldUp = Number(writes && when === 'before it');
      this.lateWrites += heldUp;
      if (this.strikes('latency')) await sleep(this.clock, this.random.magnitude(1, 1000));
      if (happens('stall', `it stalls ${when}`))
        await sleep(this.clock, this.random.magnitude(...STALL_MS));
      this.lateWrites -= heldUp;
      if (!writes || !happens('kill', `it is killed ${when}`)) return;
      worker.kill();
      await never();
    };

    await interruption('before it');
    if (happens(REFUSALS[to], 'it is refused')) throw this.refusal(exchange);
    if (writes && happens('lateWrite', 'it times out, and lands later')) {
      void this.landLater(perform);
      await sleep(this.clock, TIMEOUT_MS);
      throw silence(exchange);
    }
    const reply = await perform();
    await interruption('after it');
    if (happens('lostReply', 'the reply is lost')) throw silence(exchange);
    return reply;
  }

  private async landLater(perform: () => Promise<unknown>): Promise<void> {
    this.lateWrites++;
    await sleep(this.clock, this.random.between(TIMEOUT_MS, 6 * TIMEOUT_MS));
    await perform().catch(() => undefined);
    this.lateWrites--;
  }

  private refusal({ to, writes }: Exchange): Error {
    if (to === 'aws') return new Elbv2Error('Throttling', 'Rate exceeded');
    if (to === 'database') return new LogUnavailable('the database refused the connection');
    const status = this.random.pick([writes ? 409 : 410, 429, 500, 503]);
    return new KubeError(status, `the API server answered ${status}`);
  }

  private strikes(fault: Fault, rarity = 1): boolean {
    const rate = this.trial.faults[fault];
    if (!this.active || !rate || !this.random.chance(rate / rarity)) return false;
    this.injected++;
    return true;
  }
}

const REFUSALS = { kubernetes: 'refusal', aws: 'throttle', database: 'databaseError' } as const;

function silence({ to }: Exchange): Error {
  if (to === 'aws') return new Elbv2Error('Unreachable', 'AWS did not answer');
  if (to === 'database') return new LogUnavailable('the database did not answer');
  return new KubeError(0, 'the API server did not answer');
}

function describe({ verb, kind, name }: Exchange): string {
  return [verb, kind, name].filter(Boolean).join(' ');
}
