import { plan } from '@sluice/domain';
import type { Effect, Observation, Rollout, RolloutEvent, RolloutId, Work } from '@sluice/domain';
import { VersionConflict, type Origin } from '@sluice/event-store';
import type { Journal, Loaded } from './journal';
import { Outdated, Unavailable } from './ports';
import { scopeOf, Survey, type World } from './survey';

export const SAGA: Origin = { actor: 'sluice', source: 'saga' };

/** A pass gives way to other rollouts after this many looks at the world. */
const MAX_ROUNDS = 8;
/** No world calls for this many decisions in a row. The planner is going round in circles. */
const MAX_DECISIONS = 200;
/** A worker that has stalled for longer looks again before it acts. */
const STALE_AFTER_MS = 10_000;

export type Outcome =
  /** Nothing is left to do until the world or the time changes. */
  | ({ readonly kind: 'planned'; readonly refusal?: string } & Planned)
  | {
      readonly kind: 'unreachable';
      readonly reason: string;
      readonly state: Rollout;
      readonly now: number;
    }
  | { readonly kind: 'removed'; readonly version: number }
  /** There is more to do at once. */
  | { readonly kind: 'unfinished' };

interface Planned {
  readonly state: Rollout;
  readonly seen: Observation;
  readonly work: Work;
  readonly now: number;
}

/** Load, observe, plan; record what was decided, then write it; and again, until it has to wait. */
export class Pass {
  private decisions = 0;

  constructor(
    private readonly journal: Journal,
    private readonly world: World,
    private readonly id: RolloutId,
  ) {}

  async run(): Promise<Outcome> {
    for (let round = 1; round <= MAX_ROUNDS; round++) {
      const outcome = await this.round(round === MAX_ROUNDS);
      if (outcome) return outcome;
    }
    return { kind: 'unfinished' };
  }

  /** Plans against one survey. Undefined means that the survey is out of date. */
  private async round(isLast: boolean): Promise<Outcome | undefined> {
    let loaded = await this.journal.load(this.id);
    // The time from before the survey: whatever has run out by then had run out in what was seen.
    const { now } = loaded;
    if (!isLive(loaded.state)) return { kind: 'removed', version: loaded.version };
    const survey = await Survey.take(this.world, scopeOf(loaded.state)).catch(onlyUnavailable);
    if (survey instanceof Unavailable) {
      return { kind: 'unreachable', reason: survey.message, state: loaded.state, now };
    }

    // Only a rollout with a release to start, or a source of new ones, has a use for this.
    const mayStart = loaded.state.waiting ?? loaded.state.config.workloadRef;
    const namespaceFreeze = mayStart && (await this.journal.freezes.of(this.id.namespace));

    let writes: Writes | undefined;
    for (;;) {
      const { state } = loaded;
      if (!isLive(state) || !survey.covers(state) || loaded.now - now > STALE_AFTER_MS)
        return undefined;
      if (state.waiting && !mayStart) return undefined;
      const seen = { ...survey.observation(state), namespaceFreeze };
      const next = plan(state, seen, now);
      if ('record' in next) {
        const appended = await this.record(loaded, next.record);
        if (!appended) return undefined;
        [loaded, writes] = [appended, undefined];
        continue;
      }
      if (next.effects.length > 0 && !writes) {
        if (!(await this.isCurrent(loaded, now))) return undefined;
        writes = await write(survey, next.effects);
        if (writes.changed && !isLast) return undefined;
      }
      if (await survey.read(state, next.probes)) continue;
      return { kind: 'planned', state, seen, work: next, now, refusal: writes?.refusal };
    }
  }

  private async record(
    loaded: Loaded,
    events: readonly RolloutEvent[],
  ): Promise<Loaded | undefined> {
    if (++this.decisions > MAX_DECISIONS) {
      throw new Error(`the planner does not come to rest: it keeps deciding ${events[0]?.type}`);
    }
    try {
      return await this.journal.append(this.id, loaded, events, SAGA);
    } catch (error) {
      if (error instanceof VersionConflict) return undefined;
      throw error;
    }
  }

  /** This spares writes that a command has just made pointless. The fence is on the objects. */
  private async isCurrent(loaded: Loaded, surveyedAt: number): Promise<boolean> {
    const { version, now } = await this.journal.load(this.id);
    return version === loaded.version && now - surveyedAt <= STALE_AFTER_MS;
  }
}

interface Writes {
  /** Whether some object is no longer as it was surveyed. */
  readonly changed: boolean;
  readonly refusal?: string | undefined;
}

/** One object that cannot be written must not hold up the others. */
async function write(survey: Survey, effects: readonly Effect[]): Promise<Writes> {
  let changed = false;
  let refusal: string | undefined;
  for (const effect of effects) {
    const error = await survey.apply(effect).catch((cause: unknown) => {
      return cause instanceof Outdated ? undefined : onlyUnavailable(cause);
    });
    if (error) refusal ??= error.message;
    else changed = true;
  }
  return { changed, refusal };
}

function onlyUnavailable(error: unknown): Unavailable {
  if (error instanceof Unavailable) return error;
  throw error;
}

function isLive(state: Rollout | undefined): state is Rollout {
  return state !== undefined && state.standing !== 'removed';
}
