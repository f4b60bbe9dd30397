// The port behind which each router is one folder. An adapter reads and writes objects; what to
// write, and when, is the planner's business.
import {
  type Backend,
  type ExperimentWeights,
  type HeaderRoute,
  type Lane,
  type MirrorRoute,
  type OwnerId,
  type RolloutId,
  type RoutedWiring,
  type Router,
  type RulesReading,
  type SelectorFact,
  type SelectorWrite,
  type Split,
} from '@sluice/domain';
import {
  type KindName,
  type KubeClient,
  type KubeObject,
  type Permission,
  type WakeUps,
} from '@sluice/kubernetes';
import { type References } from './references';
import type { RouteNeighbours } from './route-neighbours';

export interface Adapter<Config extends Router = Router> {
  readonly kind: Config['kind'];
  /** The kinds whose changes wake a rollout that has stamped them. */
  readonly watches: readonly KindName[];
  /** Its kinds of route. Without one, a Service that only such a route reaches passes for unreached. */
  readonly references: References;
  /** Besides listing the kinds in `references`. */
  readonly permissions: readonly Permission[];
  /** Its weights are on an object of Sluice's own, which no GitOps sync overwrites. */
  readonly ownsRoute?: boolean;
  /** Its routes are always verified through ELBv2, so `sluice doctor` checks that access. */
  readonly needsElbv2?: boolean;
  /** For a kind that holds its subsets: `asked`, with the pins that `before` has. Undefined for any other kind. */
  keepPins?(before: KubeObject, asked: KubeObject): KubeObject | undefined;
  /** For a router that may stand for several route objects: one for each. Rejects with `Unfit`. */
  expand?(router: Config, context: Context): Promise<readonly Config[]>;
  /** Rejects with `Unfit` if an object is missing or cannot be managed. */
  open(router: Config, context: Context): Promise<Route>;
}

export interface Context {
  readonly kube: KubeClient;
  readonly neighbours: RouteNeighbours;
  readonly id: RolloutId;
  readonly owner?: OwnerId | undefined;
  readonly wiring: RoutedWiring;
  readonly lanes: Readonly<Record<Lane, Backend>>;
  /** The Services of an experiment that the route may list. Their entries are Sluice's to add and to remove. */
  readonly experiment?: ExperimentWeights | undefined;
  /** Those that the route may say. */
  readonly splits?: readonly Split[] | undefined;
  /** The namespaces that Sluice may touch. Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
  /** Absent where nothing is watched. */
  readonly wakeUps?: WakeUps | undefined;
}

/** A route as it was when it was opened. Every write is conditional on that, and stamped. */
export interface Route {
  /** As `routeName` has it, such as "Ingress shop". The sync guard finds a route by that. */
  readonly name: string;
  readonly epoch: number;
  /** What it says, whoever wrote it. Absent if it sends requests nowhere. */
  readonly seen: Split | undefined;
  /** How long a client may stick to a lane that has lost its weight. */
  readonly stickyMs: number;
  /** A client may stick to a lane for as long as that has any weight, so the lane keeps its pods. */
  readonly renewsCookies?: boolean;
  /** One lane with weight and no pod may fail the other's requests too. */
  readonly failsWithEitherLane?: boolean;
  /** Whether it divides requests exactly as writing `split` would have it do. */
  says(split: Split): boolean;
  /** Writing what it says already would bring some other part of it up to date. */
  readonly needsRewrite?: boolean;
  /** For an object of Sluice's own, the user's that it is made from. An edit of that wakes the rollout too. */
  readonly copiedFrom?: { readonly kind: KindName; readonly name: string };
  /**
   * One `patchAsSeen` of an object from `kube.get`, which gives whole each field of `spec` that it changes.
   * The sync guard replays it on an incoming object, and merges no deeper than that. It skips writes to other objects.
   */
  write(split: Split, epoch: number): Promise<void>;
  /** Why `write` leaves out the header or mirror routes of `split`. */
  whyLeftOut?(split: Split): string | undefined;
  /** Whether none of its weighted requests can match. */
  excludes?(route: HeaderRoute): boolean;
  /** Whether some of its weighted requests match. */
  mirrors?(route: MirrorRoute): boolean;
  /** Why requests to the Services of the experiment would fail, where those to its lane do not. */
  readonly whyNoExperiment?: string | undefined;
  /** Only on one that no longer matches its selector. It takes Sluice's annotations off. */
  readonly release?: (() => Promise<void>) | undefined;
  /** An ALB serves it, so it is written with `markedWeights` and verified through ELBv2. */
  readonly alb?: AlbRules | undefined;
  /** What its status says of the last write. With neither this nor an ALB, only time confirms it. */
  readonly status?: RulesReading | undefined;
  /** The object, with the parts that Sluice manages taken out. What is left may reach a lane too. */
  readonly unmanaged: KubeObject;
  /** Lanes that are not Services, whose selectors the route's objects hold. */
  readonly subsets?: Readonly<Record<Backend, Subset>>;
}

/** What becomes of a route on an ALB's listeners. */
export interface AlbRules {
  /** Whether header routes go ahead of its weighted rules, and so move those to other priorities. */
  readonly insertsHeaderRules: boolean;
  /** Whether it has the header rules of `split` and no others, wherever they lead. */
  listsHeaderRules(split: Split): boolean;
  /** The header values that a listener comes to match on, or why no rule can be made of the route. */
  testsFor(route: HeaderRoute): readonly HeaderTest[] | { readonly refusal: string };
}

export interface HeaderTest {
  readonly name: string;
  readonly value: string;
}

export interface Subset {
  readonly fact: SelectorFact;
  write(write: SelectorWrite): Promise<void>;
}

/** Its message is a sentence that tells the user what to mend. */
export class Unfit extends Error {}

export function missing(kind: KindName, name: string, { namespace }: RolloutId): Unfit {
  return new Unfit(`${kind} ${name} does not exist in namespace ${namespace}`);
}
