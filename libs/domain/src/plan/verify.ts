import type { Evidence } from '../events';
import type { Traffic } from '../rollout';
import { LANES, percentOf, reaches, otherLane, type Lane } from '../split';
import { revisionOn } from '../rollout';
import { duration, nameOf } from '../words';
import { isAttested } from './capacity';
import type { Situation } from './goal';
import { record, wait, type Moves } from './moves';
import { isRouteWritten } from './traffic-shift';
import { isDrained, settleMs } from './view';

/** Follows a shift from the route objects to the data plane: written, verified, settled. */
export function* verifyTraffic(s: Situation, traffic: Traffic): Moves {
  const { stage } = traffic;
  if (stage.name === 'drifted') return;
  const unwritten = s.seen.routes.find((route) => !isRouteWritten(route, traffic));
  if (unwritten)
    yield wait('traffic-shift', activityOf(s, traffic), `${unwritten.name} is not written yet`);
  else if (stage.name === 'written') yield* verify(s, traffic, stage.at);
  else if (stage.name === 'verified') yield* drain(s, traffic, stage.at);
  else yield record({ type: 'TrafficWritten' });
}

function* verify(s: Situation, traffic: Traffic, writtenAt: number): Moves {
  const { routes } = s.seen;
  const blind = routes.find((route) => !route.readBack);
  const timedOutAt = writtenAt + settleMs(s);
  if (blind && s.now < timedOutAt) {
    const reason = `${blind.name} has no read-back, so it is given ${duration(settleMs(s))}`;
    yield wait('verify', activityOf(s, traffic), reason, timedOutAt);
    return;
  }
  const evidence = yield* readRules(s, traffic, writtenAt);
  if (!evidence) return;
  const lingersMs = Math.max(
    ...routes.map((route) => (route.readBack ? settleMs(s) : 0) + route.stickyMs),
  );
  yield record({ type: 'TrafficVerified', evidence, lingersMs });
}

function* drain(s: Situation, traffic: Traffic, verifiedAt: number): Moves {
  if (traffic.earlier.length === 0) return;
  const remaining = traffic.earlier.filter(({ until = Infinity }) => until > s.now);
  if (remaining.length < traffic.earlier.length) {
    const splits = [traffic.split, ...remaining.map(({ split }) => split)];
    const drained = LANES.filter(
      (lane) => !isDrained(s, lane) && !splits.some((split) => reaches(split, lane)),
    );
    // Pods go on the strength of a drain, so the rules are read once more before it is declared.
    const since = Math.max(
      ...traffic.earlier.map(({ until = Infinity }) => (until > s.now ? 0 : until)),
    );
    const evidence =
      drained.length > 0 ? yield* readRules(s, traffic, Math.max(since, verifiedAt)) : [];
    if (evidence) yield record({ type: 'TrafficSettled', drained, evidence, asOf: s.now });
    return;
  }
  const sticky = s.seen.routes.some((route) => route.stickyMs > 0);
  const reason = sticky
    ? 'sticky clients may still follow the old weights'
    : 'requests under way are finishing';
  const until = Math.min(...remaining.map(({ until = Infinity }) => until));
  yield wait('drain', activityOf(s, traffic), reason, until);
}

/** Rule 3: only a reading that shows the shift on every rule is a yes. */
function* readRules(
  s: Situation,
  traffic: Traffic,
  since: number,
): Moves<readonly Evidence[] | undefined> {
  const timed: Evidence[] = s.seen.routes.every((route) => route.readBack)
    ? []
    : [{ kind: 'time' }];
  if (!s.seen.routes.some((route) => route.readBack)) return timed;
  yield { probe: { kind: 'rules', since } };
  const { rules } = s.seen;
  if (!rules || rules.since < since) return undefined;
  if (!rules.known) {
    if (isAttested(s, rules)) return [{ kind: 'attestation' }, ...timed];
    yield wait('verify', activityOf(s, traffic), rules.reason);
    return undefined;
  }
  if (rules.value.applied) return [...rules.value.evidence, ...timed];
  const { where, shows } = rules.value;
  const lane = subjectOf(s, traffic);
  let reason = `${where} ${shows}`;
  if (typeof shows !== 'string') {
    const percent = percentOf(shows, lane);
    const isOld = percent === percentOf(traffic.split.weights, lane);
    reason = isOld
      ? `${where} shows an earlier write, and more may follow`
      : `${where} still sends it ${percent}%`;
  }
  yield wait('verify', activityOf(s, traffic), reason);
  return undefined;
}

/** The lane that a shift is about: the one that it empties, else the spare one. */
function subjectOf(s: Situation, { split }: Traffic): Lane {
  return LANES.find((lane) => !reaches(split, lane)) ?? otherLane(s.state.intent.home);
}

function activityOf(s: Situation, traffic: Traffic): string {
  const lane = subjectOf(s, traffic);
  const revision = revisionOn(s.state, lane);
  if (!revision || revision === revisionOn(s.state, otherLane(lane))) {
    return `routing all traffic to ${nameOf(s.state, s.goal.stable)}`;
  }
  const name = nameOf(s.state, revision);
  if (!reaches(traffic.split, lane)) return `draining ${name}`;
  return `moving ${percentOf(traffic.split.weights, lane)}% of traffic to ${name}`;
}
