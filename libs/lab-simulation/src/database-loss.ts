// The moves that take Sluice's database away for good, or give it a rival.
import type { RolloutStatus } from '@sluice/domain';
import { ModelSluice } from '@sluice/lab-rehearsal';
import { sleep, Timers, type World } from '@sluice/lab-world';
import { messageOf } from '@sluice/util';
import type { FaultyNetwork } from './faulty-network';
import type { TrialJudge } from './trial-judge';

const RIVAL_MS = 40_000;

export class DatabaseLoss {
  /** What the status said when the database was lost, until someone gives another command. */
  private before: RolloutStatus | undefined;

  constructor(
    private readonly world: World,
    private readonly sluice: ModelSluice,
    private readonly judge: TrialJudge,
    private readonly network: FaultyNetwork,
  ) {}

  /**
   * A command that no worker has seen goes with the database, as any write since a backup does. One that
   * waits on the cluster does not, and so counts as given since.
   */
  async lose(how: 'restore' | 'wipe', hasUnreadCommand: boolean): Promise<boolean> {
    const { sluice } = this;
    if (!(await sluice.isCheckpointed())) return false;
    this.before = hasUnreadCommand ? undefined : await sluice.status();
    void sluice.setDatabase(how);
    return true;
  }

  forget(): void {
    this.before = undefined;
  }

  /** With no command since, an abort still holds, and so does a pause that only a person can end. */
  async check(): Promise<void> {
    const { before, sluice, judge } = this;
    const now = before && (await sluice.status());
    if (!now || !(await sluice.hasCaughtUp())) return;
    const hashOf = ({ revisions }: RolloutStatus, role: string): string | undefined =>
      revisions.find((revision) => revision.role === role)?.hash;
    const aborted = hashOf(before, 'aborted');
    if (aborted && hashOf(now, 'aborted') !== aborted)
      judge.report('recovery', `an abort is undone: ${now.message}`);
    const isUnapproved =
      before.wait?.reason.endsWith('waits for a promotion') && !hashOf(before, 'waiting');
    const hasMoved =
      hashOf(now, 'stable') !== hashOf(before, 'stable') ||
      (now.currentStep ?? before.currentStep) !== before.currentStep;
    if (isUnapproved && hasMoved)
      judge.report('recovery', `a pause is passed or lost: ${now.message}`);
  }

  /**
   * The first installation is running soundly meanwhile, so it is the second that must stand back.
   * A new object that the first has yet to take may go to either, but never to both.
   */
  async startRival(): Promise<void> {
    const { world, sluice, judge, network } = this;
    if (!sluice.isIdle || !(await sluice.isCheckpointed())) return;
    const isTaken = !!(await sluice.status());
    const { active } = network;
    network.active = false;
    const timers = new Timers(world.clock);
    const rival = new ModelSluice(world, timers);
    rival.id = sluice.id;
    rival.fleet.onError = (error) => judge.report('halted', messageOf(error));
    await sleep(world.clock, RIVAL_MS);
    const [own, other] = [await sluice.status(), await rival.status()];
    rival.fleet.stop();
    // A job that it has put off for a day would keep the world from coming to rest.
    timers.stop();
    network.active = active;
    const mayStandBack = isTaken ? [other] : [own, other];
    if (own && !mayStandBack.some((status) => status?.message.includes('stands back')))
      judge.report('rival', `a second installation does not stand back: ${other?.message}`);
  }
}
