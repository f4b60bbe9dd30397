import type { Fleet } from '@sluice/client';
import type { Phase } from '@sluice/domain';

/** The most urgent first. */
export const PHASES: readonly Phase[] = ['Degraded', 'Paused', 'Progressing', 'Healthy'];

export function countOf(counts: Fleet['counts'] | undefined, phase: Phase): number | undefined {
  return counts?.[phase.toLowerCase() as Lowercase<Phase>];
}
