import type { RolloutStatus } from '@sluice/domain';

/** A blue-green's manifest has no steps, so the name of a canary's would mean nothing to its reader. */
export function stepsOf({
  steps,
  strategy,
}: Pick<RolloutStatus, 'steps' | 'strategy'>): readonly string[] {
  if (strategy !== 'blueGreen') return steps;
  return steps.map((step) => (step.startsWith('setCanaryScale') ? 'scale up the preview' : step));
}
