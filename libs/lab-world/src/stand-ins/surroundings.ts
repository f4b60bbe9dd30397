import { KubeError, type KubeClient } from '@sluice/kubernetes';
import { messageOf } from '@sluice/util';
import type { Clock } from '../support/clock';
import type { Mirror } from './mirror';
import type { WorldSettings } from './settings';

/** All that a stand-in is given. None of it tells which rollout controller is at work. */
export interface Surroundings {
  readonly namespace: string;
  readonly kube: KubeClient;
  readonly mirror: Mirror;
  readonly clock: Clock;
  readonly settings: WorldSettings;
  /** Tells the judge to look, and adds a line to the transcript. The line is built only if read. */
  changed(describe: () => string): void;
}

const CONFLICT_RETRY_MS = 20;
const FAILURE_RETRY_MS = 500;

/**
 * A work queue: `reconcile` runs for a key that was asked for, never twice at once, and again until
 * it succeeds. So a conflict or an API server restart costs only time.
 */
export function reconciler(
  world: Surroundings,
  reconcile: (key: string) => Promise<unknown> | undefined,
): (key: string) => void {
  const askedAgain = new Map<string, boolean>();

  function run(key: string): void {
    askedAgain.set(key, false);
    const writing = reconcile(key);
    if (!writing) return done(key);
    writing.then(
      () => done(key),
      (error: unknown) => {
        const raced = error instanceof KubeError && [404, 409].includes(error.status);
        if (!raced) world.changed(() => `a stand-in will try ${key} again: ${messageOf(error)}`);
        world.clock.after(raced ? CONFLICT_RETRY_MS : FAILURE_RETRY_MS, () => run(key));
      },
    );
  }

  function done(key: string): void {
    if (askedAgain.get(key)) run(key);
    else askedAgain.delete(key);
  }

  return (key) => {
    if (askedAgain.has(key)) askedAgain.set(key, true);
    else run(key);
  };
}
