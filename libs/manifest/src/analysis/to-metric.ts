import type { Metric } from '@sluice/domain';
import { parseDuration } from '../duration';
import { defined } from '../json';
import { PROVIDERS, type MetricFields } from '../schema/analysis';

export const LONGEST_TIMEOUT_MS = 300_000;
/** Each measurement is an event. */
export const SHORTEST_INTERVAL_MS = 1000;

/** Fills in the defaults of a metric that has its arguments, and has passed the rules. */
export function toMetric(fields: MetricFields, dryRun: boolean): Metric {
  const { name, provider, interval, initialDelay, successCondition, failureCondition } = fields;
  return defined({
    name,
    provider: PROVIDERS.find((each) => provider[each]) ?? '',
    dryRun,
    initialDelayMs: parseDuration(initialDelay ?? '') ?? 0,
    intervalMs: Math.max(SHORTEST_INTERVAL_MS, parseDuration(interval ?? '') ?? 0),
    timeoutMs: Math.min(LONGEST_TIMEOUT_MS, timeoutMsOf(provider)),
    count: Number(fields.count ?? 0) || (interval ? undefined : 1),
    failureLimit: Number(fields.failureLimit ?? 0),
    inconclusiveLimit: Number(fields.inconclusiveLimit ?? 0),
    consecutiveErrorLimit: Number(fields.consecutiveErrorLimit ?? 4),
    consecutiveSuccessLimit: Number(fields.consecutiveSuccessLimit ?? 0),
    successCondition: successCondition || undefined,
    failureCondition: failureCondition || undefined,
  });
}

function timeoutMsOf({ prometheus, web, datadog }: MetricFields['provider']): number {
  if (prometheus) return (prometheus.timeout || 30) * 1000;
  return (
    (web?.timeoutSeconds ?? 0) * 1000 || parseDuration(datadog?.requestTimeout ?? '') || 10_000
  );
}
