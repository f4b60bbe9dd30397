// What shadow mode has seen of another controller's releases.
import { z } from 'zod';
import { cluster, count, named, nextCursor, text } from './replies';

const epochMs = z.number().describe('Epoch milliseconds.');
const seconds = z
  .number()
  .describe('For how long requests could fail. Windows that overlap count once.');

export const shadowWindow = named('ShadowWindow', {
  kind: z.enum(['no-healthy-pod', 'pod-stopped-early']),
  from: epochMs,
  to: epochMs,
  backend: text.describe('A Service, or an Istio subset as `service/subset`.'),
  via: text.describe('The route or the target group that leads to it.'),
  share: z.number().describe("The most of a route's requests that went to it, from 0 to 1."),
  basis: z
    .enum(['read', 'implied', 'unconfirmed'])
    .describe(
      'Whether readings from AWS show it, the watches imply it, or AWS could not be read to rule it out.',
    ),
  evidence: z.array(text),
});

export const blindSpot = named('BlindSpot', {
  from: epochMs,
  to: epochMs,
  source: z.enum(['aws', 'kubernetes', 'router', 'shadow']),
  reason: text,
});

export const shadowRelease = named('ShadowRelease', {
  startedAt: epochMs,
  revision: text.describe("The pod template's hash. Empty until the controller has reported it."),
  images: z.array(text),
  outcome: z.enum(['running', 'promoted', 'aborted', 'superseded']),
  verdict: z
    .enum(['at-risk', 'clean', 'unknown', 'not-watched'])
    .describe('`unknown` has a blind spot and no window. `not-watched` was there from the start.'),
  seconds,
  windows: z.array(shadowWindow),
  blindSpots: z.array(blindSpot),
  limits: z.array(text).describe('What can never be seen behind its routers.'),
  timeline: z.array(
    named('ShadowEntry', { at: epochMs, source: z.enum(['kubernetes', 'aws']), text }),
  ),
  isTruncated: z.boolean().describe('One of its lists has reached its limit.'),
});

export const shadowSummary = named('ShadowSummary', {
  cluster,
  namespace: text,
  name: text,
  seconds,
  worstSeconds: z.number().describe('Those of its worst release.'),
  releases: count,
  atRisk: count,
  unknown: count,
});

const coverage = {
  watchedSince: epochMs.optional().describe('Absent if shadow mode has never run.'),
  watchedUntil: epochMs.optional().describe('Nothing after this has been judged.'),
  gaps: z.array(blindSpot).describe('Times in which no Rollout was seen, newest first.'),
};

export const shadowReport = named('ShadowReport', {
  items: z.array(shadowSummary),
  nextCursor,
  ...coverage,
});

export const shadowReleasePage = named('ShadowReleasePage', {
  items: z.array(shadowRelease),
  nextCursor,
  ...coverage,
});
