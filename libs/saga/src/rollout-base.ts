import { decodeBase, fromBase, type Rollout, type RolloutBase } from '@sluice/domain';
import { CorruptStream, type StreamBase } from '@sluice/event-store';
import { messageOf } from '@sluice/util';

export interface OpenedBase extends RolloutBase {
  readonly state: Rollout;
  /** Of the last event in it. */
  readonly hash: string;
}

/** What a rollout's archived events add up to. Throws `CorruptStream`. */
export function openBase({ stream, version, hash, body }: StreamBase): OpenedBase {
  try {
    const base = decodeBase(body);
    return { ...base, state: fromBase(base), hash };
  } catch (error) {
    throw new CorruptStream(stream, version, messageOf(error));
  }
}
