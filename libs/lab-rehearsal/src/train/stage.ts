// What a train's scenario drives. The model and the real world each implement it.
import type { RolloutId, RunStatus, StageStatus } from '@sluice/domain';
import type { Clock, JsonObject, TranscriptEntry } from '@sluice/lab-world';
import type { RolloutStage } from '../scenario/stage';
import type { TrainScenario } from './load';

export interface RunView extends Pick<RunStatus, 'number' | 'phase' | 'message'> {
  readonly stages: readonly Pick<StageStatus, 'name' | 'phase'>[];
}

export type RunCommand =
  | { readonly type: 'run'; readonly images: readonly string[] }
  | { readonly type: 'abort'; readonly run: number }
  | { readonly type: 'approve' | 'override'; readonly run: number; readonly stage: string };

/** One train, as its users can handle it. */
export interface TrainHandle {
  apply(train: JsonObject): Promise<void>;
  /** Rejects if it is refused. Each approval is by a person who has done nothing else. */
  direct(command: RunCommand): Promise<void>;
  /** Undefined before the first, and while Sluice cannot say. */
  newestRun(): Promise<RunView | undefined>;
  /** On the world's clock. It is only ever shown to people. */
  history(): Promise<readonly TranscriptEntry[]>;
}

/** One installation over the clusters of a train, with a fresh namespace for each member. */
export interface TrainStage {
  readonly clock: Clock;
  readonly train: TrainHandle;
  /** Called once for each member. */
  stageOf(member: RolloutId): RolloutStage;
  /** Kills every process of Sluice, and resolves when others have started. */
  crash(): Promise<void>;
  /** Kills one of two workers. Another takes its place. */
  killWorker(): Promise<void>;
  setApiServer(cluster: string, state: 'down' | 'up'): Promise<void>;
  /** Sluice's calls to ELBv2 so far, in all the clusters. */
  awsCalls(): number;
  /** What has gone wrong in Sluice, where the stage can see that. */
  findings?(): readonly string[];
  /** Lets the world's time pass until `story` settles. */
  run<T>(story: Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export type OpenTrainStage = (scenario: TrainScenario) => Promise<TrainStage>;
