// Stored events are never rewritten: an older shape is brought up to date here, as it is read.
import type { Router, RouterTraits } from './config';
import type { RolloutEvent } from './events';
import { type CapEvent } from './gates';
import type { StandaloneEvent } from './standalone';
import { type TrainEvent } from './train';
import type { RolloutBase } from './rollout-base';

const SCHEMA_VERSION = 1;

interface EncodedEvent {
  readonly type: string;
  readonly schemaVersion: number;
  readonly data: unknown;
}

export function encodeEvent({
  type,
  ...data
}: RolloutEvent | StandaloneEvent | TrainEvent | CapEvent): EncodedEvent {
  return { type, schemaVersion: SCHEMA_VERSION, data };
}

export function decodeEvent(encoded: EncodedEvent): RolloutEvent {
  return decode(encoded) as RolloutEvent;
}

export function decodeStandaloneEvent(encoded: EncodedEvent): StandaloneEvent {
  return decode(encoded) as StandaloneEvent;
}

export function decodeTrainEvent(encoded: EncodedEvent): TrainEvent {
  return decode(encoded) as TrainEvent;
}

export function decodeCapEvent(encoded: EncodedEvent): CapEvent {
  return decode(encoded) as CapEvent;
}

export function decodeBase(body: string): RolloutBase {
  // Its digest vouches that this is what `toBase` gave.
  const base = JSON.parse(body) as RolloutBase;
  if (base.schemaVersion !== SCHEMA_VERSION)
    throw new Error(
      `its base has schema version ${base.schemaVersion}, which needs a newer Sluice`,
    );
  return base;
}

function decode({ type, schemaVersion, data }: EncodedEvent): object {
  if (schemaVersion !== SCHEMA_VERSION) {
    throw new Error(`${type} has schema version ${schemaVersion}, which needs a newer Sluice`);
  }
  // The hash chain vouches that this is what `encodeEvent` was given.
  return { ...(data as object), type };
}

/** The first four kinds are stored without traits. Adding those would pass for a change of wiring. */
export function traitsOf(
  router: Router & { destinationRule?: RouterTraits['subsets'] },
): RouterTraits {
  const { kind, traits, destinationRule: subsets } = router;
  return (
    traits ?? {
      subsets,
      prefersPingPong: kind === 'alb',
      hasReadBack: kind === 'alb' || kind === 'gateway',
    }
  );
}
