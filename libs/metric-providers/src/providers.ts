import type { JsonObject } from '@sluice/manifest-core';
import { cloudWatch } from './cloudwatch';
import { datadog } from './datadog';
import { job } from './job';
import { prometheus } from './prometheus';
import type { MetricProvider } from './provider';
import { web } from './web';

/** By their keys in a metric's `provider`. */
export const PROVIDERS: Readonly<Record<string, MetricProvider>> = {
  prometheus,
  web,
  job,
  cloudWatch,
  datadog,
};

/** The providers that a metric names, each with its own fields. A valid metric has one. */
export function providersIn(
  written: JsonObject,
): { name: string; provider: MetricProvider; fields: unknown }[] {
  return Object.entries(PROVIDERS).flatMap(([name, provider]) =>
    written[name] ? { name, provider, fields: written[name] } : [],
  );
}
