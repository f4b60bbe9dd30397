import type { RolloutEvent } from '@sluice/domain';
import type { NewEvent } from '@sluice/event-store';

const SCHEMA_VERSION = 1;

export function encodeEvent({ type, ...data }: RolloutEvent): NewEvent {
  return { type, schemaVersion: SCHEMA_VERSION, data };
}

/** Stored events are never rewritten: an older shape is brought up to date here. */
export function decodeEvent({ type, schemaVersion, data }: NewEvent): RolloutEvent {
  if (schemaVersion !== SCHEMA_VERSION) {
    throw new Error(`${type} has schema version ${schemaVersion}, which needs a newer Sluice`);
  }
  // The hash chain vouches that this is what `encodeEvent` was given.
  return { ...(data as object), type } as RolloutEvent;
}
