import { Player, type Stage } from '@sluice/lab-rehearsal';
import { isReady, Judge, livePods, percent, sleep, trafficOf } from '@sluice/lab-world';
import { messageOf } from '@sluice/util';
import { SHOP } from './shop';
import { ACTS, VERSIONS } from './story';

/** One moment of the demo. Only `status` and `history` are Sluice's word; the rest is measured. */
export interface Frame {
  /** On the world's clock, since the first request. */
  readonly seconds: number;
  readonly caption: string;
  readonly status: string;
  readonly versions: readonly { name: string; percent: number; readyPods: number }[];
  readonly requests: number;
  readonly dropped: number;
  readonly history: readonly { seconds: number; text: string }[];
}

export interface DemoResult {
  readonly last: Frame;
  readonly failures: readonly string[];
}

const FRAME_MS = 250;

/** Plays the demo's story on `stage`, and leaves it open. */
export function playDemo(stage: Stage, show: (frame: Frame) => void): Promise<DemoResult> {
  return stage.run(new Demo(stage, show).play());
}

class Demo {
  private readonly judge: Judge;
  private readonly player: Player;
  private start = 0;
  private caption = '';
  private over = false;

  constructor(
    private readonly stage: Stage,
    private readonly show: (frame: Frame) => void,
  ) {
    this.judge = new Judge(stage.world);
    this.player = new Player(SHOP, stage, this.judge);
  }

  async play(): Promise<DemoResult> {
    // The frames start afterwards, because set-up waits for a moment when no timer is pending.
    await this.player.setUp();
    this.start = this.stage.world.clock.now();
    const [faults] = await Promise.all([this.perform(), this.showFrames()]);
    const { load, violations } = this.judge;
    const drops = load.firstDrop ? [`the first dropped request got ${load.firstDrop.text}`] : [];
    const failures = [...faults, ...drops, ...violations.map(({ message }) => message)];
    return { last: await this.frame(), failures };
  }

  private async perform(): Promise<string[]> {
    const { player, judge, stage } = this;
    try {
      judge.begin();
      judge.load.start((call) => stage.send(call));
      for (const { caption, steps } of ACTS) {
        this.caption = caption;
        for (const step of steps) await player.play(step);
      }
      return [];
    } catch (error) {
      return [messageOf(error)];
    } finally {
      await judge.load.stop();
      this.over = true;
    }
  }

  private async showFrames(): Promise<void> {
    const { world } = this.stage;
    for (; !this.over; await sleep(world.clock, FRAME_MS)) this.show(await this.frame());
  }

  private async frame(): Promise<Frame> {
    const { world, controller } = this.stage;
    const [status, history] = await Promise.all([controller.status(), controller.history()]);
    const since = (at: number): number => (at - this.start) / 1000;
    const listeners = trafficOf(world);
    const share = (name: string): number =>
      listeners.reduce((sum, shares) => sum + (shares.get(name) ?? 0) / listeners.length, 0);
    return {
      seconds: since(world.clock.now()),
      caption: this.caption,
      status: status ? `${status.phase}: ${status.message}` : '',
      versions: VERSIONS.map((name) => ({
        name,
        percent: percent(share(name)),
        readyPods: livePods(world, name).filter(isReady).length,
      })),
      requests: this.judge.load.counts.requests,
      dropped: this.judge.load.counts.dropped,
      history: history.map(({ at, describe }) => ({ seconds: since(at), text: describe() })),
    };
  }
}
