// Left to itself on a machine with room, V8 keeps several times the memory that is in use.
import { Session } from 'node:inspector/promises';
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const EVERY_MS = 2000;
/** The part of the time in which the event loop has work. A collection stops it, and must delay nothing. */
const QUIET_BELOW = 0.05;
const WORTH_FREEING = 8 * 2 ** 20;
/** The garbage of a quiet process piles up to this much by itself, and V8 collects that cheaply. */
const WORTH_STARTING = 48 * 2 ** 20;

/** A worker's heap grows with its shard. With the api role, collecting as often would slow commands by a fifth. */
export function limitHeapGrowth(roles: readonly string[]): void {
  setFlagsFromString(`--heap-growing-percent=${roles.includes('api') ? 100 : 25}`);
}

/** Gives back what a busy spell has left half empty. One collection moves only a part of it. */
export async function compactWhenQuiet(): Promise<never> {
  const size = (): number => getHeapStatistics().total_heap_size;
  for (let [compact, isShrinking] = [size(), false]; ;) {
    const before = performance.eventLoopUtilization();
    await sleep(EVERY_MS, undefined, { ref: false });
    const isQuiet = performance.eventLoopUtilization(before).utilization < QUIET_BELOW;
    const found = size();
    if (!isQuiet || !(isShrinking || found > compact + WORTH_STARTING)) continue;
    const session = new Session();
    session.connect();
    await session.post('HeapProfiler.collectGarbage').finally(() => session.disconnect());
    compact = size();
    isShrinking = found - compact > WORTH_FREEING;
  }
}
