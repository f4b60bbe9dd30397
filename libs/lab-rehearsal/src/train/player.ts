import { Judge, previewService, tagOf, withTag, type Cancel, type Clock } from '@sluice/lab-world';
import { messageOf } from '@sluice/util';
import { firstMismatch, type Mismatch } from '../scenario/checks';
import { Player } from '../scenario/player';
import type { RolloutStage } from '../scenario/stage';
import { hold, waitFor, type Watched } from '../scenario/waits';
import type { TrainChecks, TrainStep } from './format';
import type { TrainScenario } from './load';
import { type Member, selected } from './members';
import { Milestones, promotionMismatch, rollbackMismatch } from './order';
import type { RunView, TrainStage } from './stage';

/** Several releases, one after another. */
const DEFAULT_WITHIN_MS = 600_000;

export interface PlayedMember extends Member {
  readonly on: RolloutStage;
  readonly player: Player;
}

/** Plays a train's steps, and hands those about a member to its own player. A step that fails rejects. */
export class TrainPlayer implements Watched {
  readonly clock: Clock;
  /** Each poll asks about the run and every member. */
  readonly pollMs = 500;
  readonly members: readonly PlayedMember[];
  private run: RunView | undefined;
  /** Of the members that the last `run` had an image for. */
  private milestones: readonly Milestones[] = [];

  constructor(
    private readonly scenario: TrainScenario,
    private readonly stage: TrainStage,
  ) {
    this.clock = stage.clock;
    this.members = scenario.members.map(({ scenario: own, ...member }) => {
      const on = stage.stageOf(member.id);
      return { ...member, on, player: new Player(own, on, new Judge(on.world)) };
    });
  }

  /** Resolves when every member serves its first image, and the train has been applied. */
  async setUp(): Promise<void> {
    await this.inEach('*', (player) => player.setUp());
    await this.stage.train.apply(this.scenario.train);
  }

  async play(step: TrainStep): Promise<void> {
    const { stage } = this;
    if (step === 'crash' || step === 'killWorker') return stage[step]();
    if (step === 'abort') return stage.train.direct({ type: step, run: await this.runNumber() });
    const { run, until, in: members = '*', do: memberStep } = step;
    if (run) return this.start(run);
    if (memberStep) return this.inEach(members, (player) => player.play(memberStep));
    if (until) return waitFor(this, until.within ?? DEFAULT_WITHIN_MS, () => this.mismatch(until));
    if (step.hold) return hold(this, step.hold.for, () => this.mismatch(step.hold ?? {}));
    for (const type of ['approve', 'override'] as const) {
      const name = step[type];
      if (name) await stage.train.direct({ type, run: await this.runNumber(), stage: name });
    }
    for (const [cluster, state] of Object.entries(step.apiServer ?? {}))
      await stage.setApiServer(cluster, state);
  }

  private async inEach(selector: string, act: (player: Player) => Promise<void>): Promise<void> {
    const acts = selected(this.members, selector).map(({ name, player }) =>
      act(player).catch((cause: unknown) => {
        throw new Error(`in ${name}, ${messageOf(cause)}`, { cause });
      }),
    );
    await Promise.all(acts);
  }

  private async start(images: readonly string[]): Promise<void> {
    for (const { stop } of this.milestones) stop();
    this.milestones = this.members.flatMap(({ name, player }) => {
      const { world, rollout, lastKnownStatus } = player;
      const own = lastKnownStatus?.revisions[0]?.images[0] ?? '';
      const version = images.map(tagOf).find((tag) => images.includes(withTag(own, tag)));
      return version ? new Milestones(name, version, world, previewService(rollout)) : [];
    });
    await this.stage.train.direct({ type: 'run', images });
  }

  private async runNumber(): Promise<number> {
    const run = await this.stage.train.newestRun();
    if (!run) throw new Error('the train has no run');
    return run.number;
  }

  private mismatch(checks: TrainChecks): Mismatch {
    const { run, held, in: inMembers = {}, promoted, rolledBack } = checks;
    const phase = this.run?.phase ?? 'unknown';
    if (run && phase !== run) return `the run is ${phase}, not ${run}`;
    const stage = this.run?.stages.find(({ name }) => name === held)?.phase ?? 'unknown';
    if (held && stage !== 'Held') return `the stage ${held} is ${stage}, not Held`;
    for (const [selector, wanted] of Object.entries(inMembers)) {
      for (const { name, player } of selected(this.members, selector)) {
        const mismatch = firstMismatch(wanted, player);
        if (mismatch) return `in ${name}, ${mismatch}`;
      }
    }
    return (
      this.disorder(promoted, promotionMismatch) ?? this.disorder(rolledBack, rollbackMismatch)
    );
  }

  private disorder(
    selectors: readonly string[] = [],
    mismatch: typeof promotionMismatch,
  ): Mismatch {
    const groups = selectors.map((selector) =>
      selected(this.members, selector).flatMap(({ name }) =>
        this.milestones.filter(({ member }) => member === name),
      ),
    );
    const idle = selectors.find((_, index) => groups[index]?.length === 0);
    return idle ? `the last run has no image for the first container of ${idle}` : mismatch(groups);
  }

  async askStatus(): Promise<void> {
    const asked = this.members.map(({ player }) => player.askStatus());
    [this.run] = await Promise.all([this.stage.train.newestRun(), ...asked]);
  }

  onChange(observe: () => void): Cancel {
    const stops = this.members.map(({ player }) => player.onChange(observe));
    return () => stops.forEach((stop) => stop());
  }

  failure(what: string): Error {
    return new Error(this.run ? `${what} (the run's status is "${this.run.message}")` : what);
  }
}
