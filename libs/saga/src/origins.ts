import type { Origin } from '@sluice/event-store';

export const SAGA: Origin = { actor: 'sluice', source: 'saga' };

/** What the log has caught up with, after an outage or a restore. */
export const CHECKPOINT: Origin = { actor: 'sluice', source: 'checkpoint' };
