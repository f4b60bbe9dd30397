import type { Amount } from '../events/config';

// Shares are quotients, and 10 * 0.3 must not round up to 4.
const EPSILON = 1e-9;

/** The pods that it takes to carry `share` (0 to 1) of what `replicas` pods carry. */
export function podsFor(replicas: number, share: number): number {
  return Math.max(0, Math.ceil(replicas * share - EPSILON));
}

/** The pods below which `share` starves. */
export function fewestPodsFor(replicas: number, share: number): number {
  return Math.floor(replicas * share + EPSILON);
}

export function amountOf(amount: Amount, of: number, rounding: 'up' | 'down'): number {
  if ('pods' in amount) return amount.pods;
  return (rounding === 'up' ? podsFor : fewestPodsFor)(of, amount.percent / 100);
}

export interface Counts {
  readonly canary: number;
  readonly stable: number;
}

export interface RoutedInput {
  readonly replicas: number;
  /** The canary's share of traffic, from 0 to 1. */
  readonly share: number;
  /** Its size, where `setCanaryScale` sets it apart from the traffic. */
  readonly canaryPods?: number | undefined;
  readonly minPods: number;
  readonly dynamicStableScale: boolean;
}

/** What each side needs once `share` is in force. The way there may need more. */
export function routedCounts(input: RoutedInput): Counts {
  const { replicas, share, canaryPods, minPods, dynamicStableScale } = input;
  const floored = (pods: number): number => pods && Math.max(pods, Math.min(minPods, replicas));
  const canary = canaryPods ?? floored(podsFor(replicas, share));
  return {
    canary: replicas === 0 ? 0 : Math.max(canary, share > 0 ? 1 : 0),
    stable: dynamicStableScale ? floored(podsFor(replicas, 1 - share)) : replicas,
  };
}

/** With no router the pods are the weights: the counts whose ratio is nearest `percent`. */
export function basicCounts(replicas: number, percent: number, maySurge: boolean): Counts {
  if (replicas === 0) return { canary: 0, stable: 0 };
  const up = podsFor(replicas, percent / 100);
  const down = fewestPodsFor(replicas, percent / 100);
  const extremes = percent === 0 || percent === 100 || (replicas === 1 && !maySurge);
  const mayRoundDown = (total: number): boolean =>
    (total * percent) % 100 !== 50 && (down > 0 || extremes);
  const options = [
    { canary: up, total: replicas, allowed: up < replicas || extremes },
    { canary: down, total: replicas, allowed: mayRoundDown(replicas) },
    { canary: up, total: replicas + 1, allowed: maySurge },
    { canary: down, total: replicas + 1, allowed: maySurge && mayRoundDown(replicas + 1) },
  ].filter((option) => option.allowed);
  const error = ({ canary, total }: { canary: number; total: number }): number =>
    Math.abs((canary * 100) / total - percent);
  const best = options.reduce(
    (chosen, option) => (error(option) < error(chosen) - EPSILON ? option : chosen),
    options[0] ?? { canary: down, total: replicas },
  );
  return { canary: best.canary, stable: best.total - best.canary };
}
