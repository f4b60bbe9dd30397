import { setTimeout as sleep } from 'node:timers/promises';

/** A sleep that does not keep the process alive. */
export const pause = (ms: number): Promise<void> => sleep(ms, undefined, { ref: false });
