import { NO_STATUS, ObjectController, type Operator, type Status } from '@sluice/lab-rehearsal';
import type { TranscriptEntry, World } from '@sluice/lab-world';
import { LabProcess } from './processes';
import { NO_REAL_AWS } from './sluice-server';

export interface CommandSettings {
  readonly KUBECONFIG: string;
  readonly AWS_ENDPOINT_URL: string;
  readonly ARGO_ROLLOUTS_PROMETHEUS_ADDRESS?: string;
}

/** A shell command that runs a controller. Of the user's environment it gets only the PATH. */
export class ControllerCommand implements Operator {
  process: LabProcess;

  constructor(
    private readonly command: string,
    private readonly settings: CommandSettings,
  ) {
    this.process = this.start();
  }

  async crash(): Promise<void> {
    await this.process.stop('SIGKILL');
    this.process = this.start();
  }

  /** Its state is in the cluster. */
  readonly setDatabase = async (): Promise<void> => undefined;
  readonly history = async (): Promise<TranscriptEntry[]> => [];

  private start(): LabProcess {
    const env = { PATH: process.env.PATH, ...NO_REAL_AWS, ...this.settings };
    return new LabProcess('the controller', '/bin/sh', ['-c', this.command], { env });
  }
}

/** A controller other than Sluice. When it is dead or silent, its last output says why. */
export class CommandController extends ObjectController {
  constructor(
    world: World,
    private readonly command: ControllerCommand,
  ) {
    super(world, command);
  }

  override async status(): Promise<Status | undefined> {
    const status = await super.status();
    const { process } = this.command;
    process.assertRunning();
    if (status?.message !== NO_STATUS) return status;
    return { ...status, message: `${NO_STATUS}\n${process.logTail()}`.trimEnd() };
  }
}
