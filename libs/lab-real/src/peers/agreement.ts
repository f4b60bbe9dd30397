import {
  entry,
  findRoute,
  sameJson,
  versionShares,
  type Call,
  type Shares,
  type World,
} from '@sluice/lab-world';

/** A real router and its stand-in each follow a change at their own pace. */
const STEADY_MS = 1500;
/** Chance alone is this far out less than once in a million times. */
const DEVIATIONS = 5;

/** A time in which the stand-in has divided an entrance's requests in one way. */
interface Period {
  readonly listener: string;
  readonly shares: Shares;
  readonly answers: { readonly at: number; readonly version: string }[];
}

/**
 * A scenario's checks read the stand-ins. They count for a real router only if that sends requests
 * where its stand-in says, which this compares wherever the split is not just changing.
 */
export class Agreement {
  /** By entrance, in order of time. */
  private readonly periods = new Map<string, Period[]>();

  constructor(private readonly world: World) {}

  note(call: Call, version: string): void {
    const { world } = this;
    for (const router of world.routers) {
      const route = findRoute(router.inForce(), call.listener, call);
      // With cookies, clients and not requests are divided.
      if (!route || route.stickyMs) continue;
      const periods = entry(this.periods, JSON.stringify({ ...call, cookie: undefined }), () => []);
      const shares = versionShares(world, router, route);
      if (!sameJson([...shares], [...(periods.at(-1)?.shares ?? [[]])]))
        periods.push({ listener: call.listener, shares, answers: [] });
      periods.at(-1)?.answers.push({ at: world.clock.now(), version });
    }
  }

  /** The listener of each answer that was compared, and each split that they did not fit. */
  result(): { compared: string[]; findings: string[] } {
    const steady = [...this.periods.values()].flat().map(({ answers, ...period }) => {
      const [from = 0, to = 0] = [answers[0]?.at, answers.at(-1)?.at];
      const inner = answers.filter(({ at }) => at > from + STEADY_MS && at < to - STEADY_MS);
      return { ...period, answers: inner };
    });
    return {
      compared: steady.flatMap(({ listener, answers }) => answers.map(() => listener)),
      findings: steady.flatMap(misfits),
    };
  }
}

function misfits({ listener, shares, answers }: Period): string[] {
  const total = answers.length;
  const versions = new Set([...shares.keys(), ...answers.map(({ version }) => version)]);
  return [...versions].flatMap((version) => {
    const share = shares.get(version) ?? 0;
    const count = answers.filter((answer) => answer.version === version).length;
    const variance = total * share * (1 - share);
    const leeway = variance > 1e-6 ? DEVIATIONS * (Math.sqrt(variance) + 1) : 0.5;
    if (Math.abs(count - total * share) <= leeway) return [];
    return `${listener} sent ${version} ${count} of ${total} requests, and its stand-in ${Math.round(total * share)}`;
  });
}
