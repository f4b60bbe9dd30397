import { nextNumber, runWithId, tallyOf, type Errand, type Report } from '@sluice/domain';
import { VersionConflict } from '@sluice/event-store';
import type { Journal } from './journal';
import { SAGA } from './origins';
import type { Analyst } from './ports';

/** For reading Secrets and recording the result. */
const SLACK_MS = 5000;

/** Those that no worker is at. A claim only spares the provider a second call. */
export function claimErrands(
  wanted: readonly Errand[],
  earlier: Report['errands'] = {},
  now: number,
): { errands: readonly Errand[]; claims: Report['errands'] } {
  const errands = wanted.filter(({ jobName }) => (earlier[jobName] ?? 0) <= now);
  const claims = wanted.map((errand) => {
    const { jobName, metric } = errand;
    const until = errands.includes(errand) ? now + metric.timeoutMs + SLACK_MS : earlier[jobName];
    return [jobName, until ?? 0] as const;
  });
  return { errands, claims: claims.length > 0 ? Object.fromEntries(claims) : undefined };
}

/** Takes a measurement, and records it unless its run is over or its number has been taken. */
export async function runErrand(
  journal: Journal,
  analyst: Analyst,
  errand: Errand,
): Promise<boolean> {
  const { id, metric, number } = errand;
  const measurement = await analyst.measure(errand);
  while (measurement) {
    const loaded = await journal.load(id);
    const run = loaded.state && runWithId(loaded.state, errand.run.run);
    if (!run || run.ended || run.abandoned || nextNumber(tallyOf(run, metric)) !== number) break;
    const taken = { run: run.run, metric: metric.name, number, measurement };
    try {
      await journal.append(id, loaded, [{ type: 'MeasurementTaken', ...taken }], SAGA);
      return true;
    } catch (error) {
      if (!(error instanceof VersionConflict)) throw error;
    }
  }
  return false;
}
