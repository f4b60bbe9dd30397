import { checkDistinct, type Draft, type Report } from '@sluice/manifest-core';
import { DEFAULTS } from '../defaults';
import type { BlueGreenFields, CanaryFields, SpecFields } from '../schema/rollout';
import { checkRouting } from './routing';
import { checkSteps } from './steps';

const STRATEGY = ['spec', 'strategy'];
const ONE_ROLE = 'each role needs its own Service';

export function checkStrategy(
  spec: Draft<SpecFields>,
  namespace: string | undefined,
  report: Report,
): void {
  const { canary, blueGreen } = spec.strategy ?? {};
  if (!canary && !blueGreen) {
    report.error(STRATEGY, 'needs canary or blueGreen (for a rolling update, write canary: {})');
  }
  if (canary && blueGreen) report.error(STRATEGY, 'takes canary or blueGreen, not both');
  if (blueGreen) checkBlueGreen(blueGreen, spec, report);
  if (!canary) return;
  checkCanary(canary, report);
  checkRouting(canary, namespace, report);
  checkSteps(canary, report);
}

function checkCanary(canary: Draft<CanaryFields>, report: Report): void {
  const at = (...path: string[]): string[] => [...STRATEGY, 'canary', ...path];
  checkDistinct(
    [
      [at('stableService'), canary.stableService],
      [at('canaryService'), canary.canaryService],
      [at('pingPong', 'pingService'), canary.pingPong?.pingService],
      [at('pingPong', 'pongService'), canary.pingPong?.pongService],
    ],
    ONE_ROLE,
    report,
  );
  if ([canary.maxSurge, canary.maxUnavailable].every((amount) => parseInt(String(amount)) === 0)) {
    report.error(at('maxSurge'), 'cannot be 0 when maxUnavailable is 0: no pod could be replaced');
  }

  if (canary.trafficRouting) {
    if (canary.maxSurge !== undefined) {
      report.warn(
        at('maxSurge'),
        'has no effect with trafficRouting: the canary gets its pods on top of the stable ones',
      );
    }
    if (canary.dynamicStableScale && canary.scaleDownDelaySeconds !== undefined) {
      report.error(at('scaleDownDelaySeconds'), 'cannot be used with dynamicStableScale');
    }
  } else if (report.readable(at('trafficRouting'))) {
    const isSet = (field: keyof CanaryFields): boolean => (canary[field] ?? false) !== false;
    for (const field of ['scaleDownDelaySeconds', 'dynamicStableScale', 'pingPong'] as const) {
      if (isSet(field)) report.error(at(field), 'needs trafficRouting');
    }
    for (const field of [
      'abortScaleDownDelaySeconds',
      'scaleDownDelayRevisionLimit',
      'minPodsPerReplicaSet',
    ] as const) {
      if (isSet(field)) report.warn(at(field), 'has no effect without trafficRouting');
    }
  }
}

function checkBlueGreen(
  blueGreen: Draft<BlueGreenFields>,
  { revisionHistoryLimit = DEFAULTS.revisionHistoryLimit }: Draft<SpecFields>,
  report: Report,
): void {
  const at = (field: string): string[] => [...STRATEGY, 'blueGreen', field];
  checkDistinct(
    [
      [at('activeService'), blueGreen.activeService],
      [at('previewService'), blueGreen.previewService],
    ],
    ONE_ROLE,
    report,
  );
  if ((blueGreen.scaleDownDelayRevisionLimit ?? 0) > revisionHistoryLimit) {
    const message = `must be at most revisionHistoryLimit (${revisionHistoryLimit})`;
    report.error(at('scaleDownDelayRevisionLimit'), message);
  }
  if (blueGreen.autoPromotionEnabled === false && blueGreen.autoPromotionSeconds) {
    report.warn(at('autoPromotionSeconds'), 'has no effect while autoPromotionEnabled is false');
  }
}
