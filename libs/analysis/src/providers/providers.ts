import type { MetricFields } from '@sluice/manifest';
import { queryCloudWatch } from './cloudwatch';
import { queryDatadog } from './datadog';
import { queryPrometheus } from './prometheus';
import type { Call, Sample } from './provider';
import { queryWeb } from './web';

/** Rejects with `RequestFailed`, `InvalidAnalysis`, `ExprError` or `Unavailable`. */
export async function query(metric: MetricFields, call: Call): Promise<Sample> {
  const { prometheus, web, cloudWatch, datadog } = metric.provider;
  if (prometheus) return queryPrometheus(prometheus, call);
  if (cloudWatch) return queryCloudWatch(cloudWatch, call);
  if (datadog) return queryDatadog(datadog, call);
  if (!web) throw new Error('the rules passed a metric with no provider');
  const sample = await queryWeb(web, call);
  // With no condition, it is a check that the address answers, and the answer is the evidence.
  return metric.successCondition || metric.failureCondition
    ? sample
    : { ...sample, evidence: true };
}
