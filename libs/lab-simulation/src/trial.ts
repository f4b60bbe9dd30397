import type { JsonObject, WorldSettings } from '@sluice/lab-world';

/** One run of the simulator, as plain data: a seed draws it, and a failure is shrunk by editing it. */
export interface Trial {
  /** For the faults that strike single calls. */
  readonly seed: number;
  readonly site: Site;
  /** A merge patch on the site's Rollout. */
  readonly rollout: JsonObject;
  readonly world: Partial<WorldSettings>;
  readonly workers: number;
  /** How likely each fault is, at each chance that it has. */
  readonly faults: Readonly<Partial<Record<Fault, number>>>;
  readonly script: readonly Move[];
  /** Whether one more image is released after the faults have stopped. */
  readonly lastImage: boolean;
  /** A Rollout object owns the spec. Commands come both through it and through the API. */
  readonly viaObject?: boolean;
}

/** The Services and routes that a rollout is given. */
export interface Site {
  readonly strategy: 'routed' | 'basic' | 'blueGreen';
  /** The names of setups, from the routers of `libs/lab-world`. */
  readonly routers?: readonly string[];
  readonly pingPong?: boolean;
  /** Ingresses that lead straight to the stable and to the canary Service. */
  readonly stableIngress?: 'alb' | 'nginx';
  readonly canaryIngress?: 'alb' | 'nginx';
  readonly secondIngress?: boolean;
  readonly instanceTargets?: boolean;
  readonly stickySeconds?: number;
  /** The `scaleDown` of a Deployment that the Rollout takes over from. */
  readonly workloadRef?: 'never' | 'onsuccess' | 'progressively';
  readonly disruptionBudget?: boolean;
  /** In place of a sleep that covers the world's lags: no hook, or one that Sluice cannot add to. */
  readonly hook?: 'none' | 'no-sleep';
  readonly noProbe?: boolean;
  /** The stable and canary Services and subsets also select the label that a role puts on. */
  readonly roleSelectors?: boolean;
  /** A Service with an Ingress of its own, which the Rollout does not name. */
  readonly unnamed?: { readonly selects?: 'stable'; readonly ingress?: 'nginx' };
}

export const FAULTS = [
  'kill',
  'stall',
  'latency',
  'refusal',
  'lostReply',
  'lateWrite',
  'throttle',
  'databaseError',
  'badJob',
  'badWatch',
  'skew',
  'badMetric',
] as const;

export type Fault = (typeof FAULTS)[number];

export type Move = Action & {
  /** Milliseconds since the move before. */
  readonly after: number;
  /** It comes sooner if a write to the cluster is held up, which is when a fence is put to the test. */
  readonly pounces?: boolean;
  /** Its time begins to count this many events after the next experiment's start, or when no more come. */
  readonly intoExperiment?: number;
};

export type Action =
  | { readonly do: 'promote' | 'promoteFull' | 'pause' | 'abort' | 'retry' | 'undo' | 'restart' }
  | { readonly do: 'crash' | 'resync' | 'remove' | 'reapply' | 'freeze' | 'unfreeze' | 'override' }
  | { readonly do: 'resume' }
  | { readonly do: 'rollback'; readonly toVersion?: string }
  /** The object loses its label, or is deleted with or without its ReplicaSets. */
  | { readonly do: 'disown' | 'deleteObject' | 'orphan' }
  /** After one of those, the API or an object is given the spec again. */
  | { readonly do: 'takeBack'; readonly via: 'api' | 'object' }
  | { readonly do: 'deploy' | 'breakPods'; readonly version: string }
  /** The version's pods go on serving, and no new one ever becomes ready. */
  | { readonly do: 'stopStarting'; readonly version: string }
  /** A route that a selector finds loses its label, or gets it back. */
  | { readonly do: 'relabel'; readonly matches: boolean }
  | { readonly do: 'scale'; readonly replicas: number }
  | { readonly do: 'edit'; readonly patch: JsonObject }
  /** The pod at this place among those that run. */
  | { readonly do: 'evict'; readonly pod: number }
  | { readonly do: 'database'; readonly up: boolean }
  | { readonly do: 'backup' | 'restore' | 'wipe' | 'secondInstallation' }
  | { readonly do: 'world'; readonly change: Partial<WorldSettings> };

/** An image that is never ready. */
export const BAD_IMAGE = 'bad';

/** The moves that are no user's doing. */
export const WORLD_FAULTS: readonly Action['do'][] = [
  'crash',
  'evict',
  'database',
  'backup',
  'restore',
  'wipe',
  'secondInstallation',
  'world',
  'breakPods',
  'stopStarting',
  'resync',
  'relabel',
];
