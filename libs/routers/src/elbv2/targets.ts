import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import type { TargetGroupReading } from '@sluice/domain';
import type { TargetGroupBinding } from '@sluice/kubernetes';
import { ANEW, balancersOf } from './listeners';
import type { Elbv2Reader } from './reader';

/** The health of a Service's target groups. One that is in no rule gets no request, and is left out. */
export async function readTargets(
  reader: Elbv2Reader,
  bindings: readonly TargetGroupBinding[],
): Promise<readonly TargetGroupReading[]> {
  const groups: TargetGroupReading[] = [];
  for (const { spec } of bindings) {
    const targets = await reader.health(spec.targetGroupARN);
    const idsOf = (counts: (health: aws.TargetHealth) => boolean): Set<string> =>
      new Set(
        targets
          .filter(({ TargetHealth = {} }) => counts(TargetHealth))
          .map(({ Target }) => Target?.Id ?? ''),
      );
    const registered = idsOf(({ State = '' }) => !State.endsWith('draining'));
    const unused = idsOf(({ Reason }) => Reason === 'Target.NotInUse');
    // Targets in a zone that the load balancer lacks are not in use either, and their group is.
    const isIdle = unused.size > 0 && unused.size === registered.size;
    if (isIdle && (await balancersOf(reader, [spec.targetGroupARN], ANEW)).size === 0) continue;
    const healthy = idsOf(({ State }) => State === 'healthy');
    groups.push({ arn: spec.targetGroupARN, type: spec.targetType ?? 'ip', healthy, registered });
  }
  return groups;
}
