// Between a rollout's first events and the base that stands in for them once they are archived.
import type { RolloutEvent } from '../events/events';
import type { EventFacts, RevisionRequest, RolloutBase } from '../events/rollout-base';
import { abortedWith, withWaiting } from '../release/lifecycle';
import { fingerprint, same } from '../support/fingerprint';
import { mapRecord } from '../support/records';
import { toSaved } from './saved';
import type { Rollout } from './state';

const PREFIX_LENGTH = 12;

export const NO_FACTS: EventFacts = { requests: [], runStarts: [], imports: {}, hashPrefixes: '' };

export function toBase(state: Rollout, facts: EventFacts): RolloutBase {
  const { version, goalVersion, requestVersion, epochVersion } = state;
  const { offers, claim, ticket, runMark, lossFoundAt } = state;
  const versions = { version, goalVersion, requestVersion, epochVersion };
  return {
    ...facts,
    schemaVersion: 1,
    rollout: toSaved(state, fingerprint(state.config)),
    logged: { ...versions, offers, claim, ticket, runMark, lossFoundAt },
  };
}

export function fromBase({ rollout, logged }: RolloutBase): Rollout {
  const { configDigest, standing, owner, intent, revisions, ...saved } = rollout;
  const sizes = mapRecord(intent.sizes, ({ of, ...size }) => ({ ...size, rolloutReplicas: of }));
  return {
    ...saved,
    ...logged,
    ...(saved.aborted ? abortedWith(saved.aborted) : withWaiting(saved, saved.waiting)),
    standing: standing === 'held' ? 'awaitingRecovery' : standing,
    owner: owner && {
      uid: owner.uid,
      instance: owner.instance,
      since: owner.since,
      lastSynced: owner.taken,
    },
    intent: { ...intent, sizes },
    revisions: mapRecord(revisions, ({ template, ...revision }, hash) => {
      if (!template) throw new Error(`the base lacks the template of revision ${hash}`);
      return { ...revision, template };
    }),
  };
}

export function factsAfter(
  facts: EventFacts,
  event: RolloutEvent,
  { hash, actor }: { readonly hash: string; readonly actor: string },
): EventFacts {
  let { requests, runStarts, imports } = facts;
  const request = requestIn(event, actor);
  if (request && !requests.some((each) => same(each, request))) requests = [...requests, request];
  if (event.type === 'AnalysisStarted') {
    const { type, ...start } = event;
    runStarts = [...new Map([...runStarts, start].map((each) => [each.slot, each])).values()];
  }
  if (event.type === 'CheckpointRestored')
    imports = { ...imports, [event.log.hash]: event.offline };
  const hashPrefixes = facts.hashPrefixes + hash.slice(0, PREFIX_LENGTH);
  return { requests, runStarts, imports, hashPrefixes };
}

export function requestIn(event: RolloutEvent, actor: string): RevisionRequest | undefined {
  if (event.type === 'RetryRequested') return { hash: event.revision, actor };
  if (event.type !== 'RevisionRequested') return undefined;
  return { hash: event.revision.hash, number: event.revision.number, actor };
}

/** Whether this very event is among those that the base stands in for. */
export function isInBase({ hashPrefixes }: EventFacts, version: number, hash: string): boolean {
  const prefix = hashPrefixes.slice((version - 1) * PREFIX_LENGTH, version * PREFIX_LENGTH);
  return prefix !== '' && hash.startsWith(prefix);
}
