import {
  LANES,
  markedWeights,
  type Lane,
  type RuleSeen,
  type RulesReading,
  type Split,
  type Weights,
} from '@sluice/domain';
import type { HeaderTest } from '../route';
import { Elbv2Error } from './client';
import {
  ANEW,
  balancersOf,
  DISCOVERY,
  listenersOf,
  rulesOn,
  type Listener,
  type Rule,
} from './listeners';
import type { Elbv2Reader } from './reader';
import type { Freshness } from './shared-question';

/** Long enough to be of use to a rollout that comes back from waiting in line. */
const YES_KEPT_MS = 30_000;
/** For a split that empties a lane, since all its pods go on the strength of that. */
const DRAINED_KEPT_MS = 10_000;
const NO_KEPT_MS = 200;
const EVERY = '*';

export interface Expectation {
  readonly split: Split;
  /** The log's time before which no reading counts. */
  readonly since: number;
  /** The ARNs of each lane's target groups. */
  readonly groups: Readonly<Record<Lane, readonly string[]>>;
  /** How many routes split between them. Each has a pair of target groups of its own. */
  readonly routes: number;
  /** Lanes that something else reaches too, so that a rule for one of them alone is not ours. */
  readonly reached: readonly Lane[];
  /** What the split's header rules match on. Absent for a rollout that never has any. */
  readonly headerTests?: readonly HeaderTest[] | undefined;
}

/**
 * Whether every rule that names a lane, on every listener, shows the split. Rollouts on one listener
 * share their readings: a yes may be some seconds old, and a no is asked again sooner.
 */
export async function readRules(reader: Elbv2Reader, expected: Expectation): Promise<RulesReading> {
  const groups = LANES.flatMap((lane) => expected.groups[lane]);
  const isDrain = LANES.some((lane) => expected.split.weights[lane] === 0);
  const yesKeptMs = isDrain ? DRAINED_KEPT_MS : YES_KEPT_MS;
  const doubted = new Set<string>();
  const freshness = (listener: string): Freshness => ({
    since: expected.since,
    withinMs: doubted.has(listener) || doubted.has(EVERY) ? NO_KEPT_MS : yesKeptMs,
  });
  for (;;) {
    const balancers = await balancersOf(
      reader,
      groups,
      doubted.has(EVERY) ? freshness(EVERY) : DISCOVERY,
    );
    const { reading, doubt } = await scan(reader, balancers, expected, freshness).catch(
      async (error: unknown) => {
        if (error instanceof Elbv2Error && error.code === 'LoadBalancerNotFound')
          await balancersOf(reader, groups, ANEW);
        throw error;
      },
    );
    if (doubt === undefined || doubted.has(doubt)) return reading;
    doubted.add(doubt);
  }
}

interface Scan {
  readonly reading: RulesReading;
  /** The listener that a no rests on. */
  readonly doubt?: string;
}

async function scan(
  reader: Elbv2Reader,
  balancers: ReadonlySet<string>,
  expected: Expectation,
  freshness: (listener: string) => Freshness,
): Promise<Scan> {
  const seen: RuleSeen[] = [];
  const pairs = new Set<string>();
  let unfinished: Scan | undefined;
  for (const balancer of balancers) {
    for await (const [{ arn, port }, rules] of rulesOf(reader, balancer, freshness)) {
      const where = `listener ${port}`;
      const weighted: Rule[] = [];
      const byHeader: Rule[] = [];
      for (const rule of rules) {
        const { lanes, weights, pair } = forwardOf(rule, expected);
        if (lanes.length < 2 && lanes.every((lane) => expected.reached.includes(lane))) continue;
        const isWeighted = lanes.length === 2 && isSame(weights, markedWeights(expected.split));
        if (isWeighted) {
          pairs.add(pair);
          weighted.push(rule);
        }
        if (isHeaderRule(rule, weights, expected)) byHeader.push(rule);
        else if (!isWeighted)
          return { reading: { applied: false, where, shows: weights }, doubt: arn };
        seen.push({ arn: rule.arn, listener: port, weights });
      }
      const lack = weighted.length > 0 && lackOf({ rules, weighted, byHeader }, expected);
      if (!lack) continue;
      // The controller takes the listeners in any order, and leaves the rest once one has failed.
      if (lack.lacksHeaderRule) return { reading: { applied: false, where, ...lack }, doubt: arn };
      unfinished ??= { reading: { applied: false, where, ...lack }, doubt: EVERY };
    }
  }
  if (unfinished) return unfinished;
  if (pairs.size >= expected.routes)
    return { reading: { applied: true, evidence: [{ kind: 'elbv2-rules', rules: seen }] } };
  const shows = 'has no rule for both lanes yet';
  return { reading: { applied: false, where: 'the load balancer', shows }, doubt: EVERY };
}

/** A change of the header rules leaves the weights and their mark alone, so it has to be seen itself. */
function lackOf(
  {
    rules,
    weighted,
    byHeader,
  }: Readonly<Record<'rules' | 'weighted' | 'byHeader', readonly Rule[]>>,
  { headerTests }: Expectation,
): { shows: string; lacksHeaderRule?: true } | undefined {
  if (!headerTests) return undefined;
  // The controller numbers rules from 1. It moves a rule down before it creates one in its place.
  const isBehindGap = ({ priority = 1 }: Rule): boolean =>
    priority > 1 && !rules.some((other) => other.priority === priority - 1);
  if (weighted.some(isBehindGap)) {
    const shows =
      "has room for a header rule that is not created: see the route's events for a quota";
    return { shows, lacksHeaderRule: true };
  }
  const missing = headerTests.find((test) => !byHeader.some((rule) => matchesOn(rule, test)));
  return missing && { shows: `has no rule for the header ${missing.name} yet` };
}

/** It ends only on a list of listeners that is as new as their rules, so that none is overlooked. */
async function* rulesOf(
  reader: Elbv2Reader,
  balancer: string,
  freshness: (listener: string) => Freshness,
): AsyncGenerator<[Listener, readonly Rule[]]> {
  const read = new Set<string>();
  let since = 0;
  let unread = await listenersOf(reader, balancer, DISCOVERY);
  do {
    for (const listener of unread) {
      const { at, value } = await rulesOn(reader, listener, {
        ...freshness(listener.arn),
        isPaced: true,
      });
      yield [listener, value];
      read.add(listener.arn);
      since = Math.max(since, at);
    }
    const listed = await listenersOf(reader, balancer, { ...freshness(EVERY), since });
    unread = listed.filter(({ arn }) => !read.has(arn));
  } while (unread.length > 0);
}

function forwardOf(
  { forward }: Rule,
  { groups }: Expectation,
): { lanes: Lane[]; weights: Weights; pair: string } {
  const on = (lane: Lane): Rule['forward'] =>
    forward.filter(({ group }) => groups[lane].includes(group));
  const weightOf = (lane: Lane): number => on(lane).reduce((sum, { weight }) => sum + weight, 0);
  return {
    lanes: LANES.filter((lane) => on(lane).length > 0),
    weights: { a: weightOf('a'), b: weightOf('b') },
    pair: LANES.map((lane) => on(lane)[0]?.group).join(),
  };
}

function isHeaderRule(rule: Rule, weights: Weights, expected: Expectation): boolean {
  const { split, headerTests = [] } = expected;
  if (LANES.some((lane) => (lane === split.headers?.lane) !== weights[lane] > 0)) return false;
  return headerTests.some((test) => matchesOn(rule, test));
}

/** For a Gateway, the controller makes several values of one that has commas. */
function matchesOn({ tests }: Rule, { name, value }: HeaderTest): boolean {
  const values = tests.filter((each) => each.name === name.toLowerCase()).map((each) => each.value);
  return values.includes(value) || values.join() === value.replaceAll('\\,', ',');
}

function isSame(left: Weights, right: Weights): boolean {
  return left.a === right.a && left.b === right.b;
}
