import type { DeclaredGate } from '@sluice/domain';
import type { Trial } from '../trial';

/** One run of the simulator with trains and gates, as plain data. */
export interface TrainTrial extends Pick<Trial, 'seed' | 'workers' | 'faults'> {
  readonly members: readonly Member[];
  readonly trains: readonly TrainPlan[];
  /** Of the installation. They apply to every member. */
  readonly gates: readonly DeclaredGate[];
  readonly script: readonly Move[];
}

/** A canary with no router. Its name is that of its image's repository too. */
export interface Member {
  /** Such as `eu:lab/api`. */
  readonly id: string;
  /** How many seconds each of its pauses lasts. */
  readonly pauses: readonly number[];
  /** Its Rollout object is tracked by Argo CD, so its images come through Git. */
  readonly isTracked: boolean;
  /** As people write them. */
  readonly gates: readonly WrittenGate[];
}

export interface WrittenGate {
  readonly name: string;
  readonly before?: number | 'promotion';
  readonly windows?: readonly { readonly hours: string; readonly timeZone: string }[];
  readonly approvals?: number;
  readonly after?: string;
  /** Seconds. */
  readonly soak?: number;
}

export interface TrainPlan {
  readonly name: string;
  readonly onFailure: 'rollback' | 'hold';
  readonly onNewRun: 'supersede' | 'queue';
  readonly stages: readonly {
    readonly name: string;
    readonly rollouts: readonly string[];
    readonly gates: readonly WrittenGate[];
  }[];
}

export type Move = Action & {
  /** Milliseconds since the move before. */
  readonly after: number;
};

export type Action =
  /** `commit` is how long the images take to reach Git. Absent: they never do. */
  | {
      readonly do: 'run';
      readonly train: string;
      readonly images: readonly string[];
      readonly commit?: number;
    }
  /** With a token that is revoked a second later. */
  | { readonly do: 'runRevoked'; readonly train: string; readonly images: readonly string[] }
  | { readonly do: 'abortRun'; readonly train: string; readonly hold: boolean }
  | { readonly do: 'skip'; readonly train: string; readonly member: string }
  /** Whatever is held just now. */
  | { readonly do: 'approve'; readonly by: string }
  | { readonly do: 'override'; readonly approvals: boolean }
  | { readonly do: 'deploy'; readonly member: string; readonly image: string }
  | {
      readonly do: 'abort' | 'retry' | 'rollback' | 'promote' | 'promoteFull';
      readonly member: string;
    }
  | { readonly do: 'scale'; readonly member: string; readonly replicas: number }
  | { readonly do: 'kill' | 'backup' | 'restore' }
  | { readonly do: 'database' | 'apiServer'; readonly forMs: number; readonly member: string };

/** Who asks for every release. */
export const REQUESTER = 'ci';

export const imageOf = (repository: string, tag: string): string =>
  `registry.example/${repository}:${tag}`;

export const repositoryOf = (member: string): string => member.slice(member.indexOf('/') + 1);
