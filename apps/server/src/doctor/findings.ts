import type { Check } from '@sluice/client';

/** A check that does not know its subject yet. */
export type Finding = Omit<Check, 'subject'>;

export const ok = (message: string): Finding => ({ result: 'ok', message });

export function warning(message: string, mend: string): Finding {
  return { result: 'warning', message, mend };
}

export function failure(message: string, mend: string): Finding {
  return { result: 'failure', message, mend };
}
