// Rollouts for the console to show. Sluice's own planner makes each history once, on the model's virtual
// clock, and every test gets a copy of it in the site's log.
import {
  type Command,
  formatRolloutId,
  parseNamespace,
  type Report,
  type RolloutId,
} from '@sluice/domain';
import { PostgresEventLog, PostgresReconcileSchedule, type StoredEvent } from '@sluice/event-store';
import { buildModel, createObjects, ModelSluice, type ClusterObject } from '@sluice/lab-rehearsal';
import { mergePatch, sleep, type JsonObject } from '@sluice/lab-world';
import { ShadowStore } from '@sluice/shadow';
import { releaseRecord } from '@sluice/shadow/testing';
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { site } from './site';

interface Story {
  /** In scenarios/manifests. */
  readonly manifests?: string;
  readonly spec?: JsonObject;
  readonly objects?: readonly ClusterObject[];
  /** They are added after the first release, which they would hold too. */
  readonly gates?: readonly object[];
  /** A minute passes after each. */
  readonly commands: readonly Command[];
}

interface Recording {
  readonly events: readonly StoredEvent[];
  readonly report: Report;
  readonly endedAt: number;
}

export const QUERY = 'sum(rate(errors{app="<b>shop</b>"}[1m]))\n/ sum(rate(requests[1m]))';

export const image = (tag: string): { container: string; image: string } => ({
  container: 'shop',
  image: `registry.example/shop:${tag}`,
});
const deploy = (tag: string): Command => ({ type: 'setImage', ...image(tag) });
const release = (tag: string): Command[] => [deploy(tag), { type: 'promoteFull' }];
const steps = (...all: JsonObject[]): JsonObject => ({ strategy: { canary: { steps: all } } });

const STORIES = {
  /** v1 is stable, and v2 is paused with 25%. */
  canary: { commands: [deploy('v2')] },
  /** v1 was stable, v2 was aborted, and v3 is stable. */
  tried: { commands: [deploy('v2'), { type: 'abort' }, ...release('v3')] },
  /** v2 is stable, and v1 is within the rollback window. */
  windowed: { spec: { rollbackWindow: { revisions: 1 } }, commands: release('v2') },
  /** v2 to v13 were each promoted. */
  long: {
    spec: { replicas: 1, revisionHistoryLimit: 1 },
    commands: Array.from({ length: 12 }, (_, n) => release(`v${n + 2}`)).flat(),
  },
  /** v2 is promoted and undone, and v3 is promoted and rolled back. */
  undone: {
    commands: [
      ...release('v2'),
      { type: 'undo' },
      { type: 'promoteFull' },
      ...release('v3'),
      { type: 'rollback' },
    ],
  },
  /** With no router, and Envoy as the first container. v2 is paused with one pod of four. */
  sidecar: {
    manifests: 'no-router',
    spec: {
      template: {
        spec: {
          containers: [
            { name: 'envoy', image: 'registry.example/envoy:1.30' },
            {
              name: 'shop',
              image: image('v1').image,
              ports: [{ name: 'http', containerPort: 8080 }],
            },
          ],
        },
      },
    },
    commands: [deploy('v2')],
  },
  blueGreen: { manifests: 'blue-green', commands: [deploy('v2')] },
  experiment: {
    spec: steps({
      experiment: {
        duration: '1h',
        templates: [
          { name: 'baseline', specRef: 'stable', weight: 10 },
          { name: 'candidate', specRef: 'canary', weight: 20 },
        ],
      },
    }),
    commands: [deploy('v2')],
  },
  /** Its analysis has aborted v2. */
  failed: {
    spec: steps({ setWeight: 25 }, { analysis: { templates: [{ templateName: 'errors' }] } }),
    objects: [
      {
        kind: 'AnalysisTemplate',
        metadata: { name: 'errors' },
        spec: {
          metrics: [
            {
              name: 'error-rate',
              successCondition: 'result[0] < 0.05',
              provider: { prometheus: { address: 'http://prometheus.example', query: QUERY } },
            },
          ],
        },
      },
    ],
    commands: [deploy('v2')],
  },
  /** v2 waits for two approvals, and for a rollout that is not there. */
  gated: {
    gates: [
      { name: 'sign-off', approvals: 2 },
      { name: 'staging-first', after: 'staging/shop' },
    ],
    commands: [deploy('v2')],
  },
  /** v2 has been promoted, and is held with 25% for that same rollout. v3 is held before its start. */
  heldAtStep: {
    gates: [
      { name: 'at-the-start', after: 'staging/shop' },
      { name: 'staging-first', after: 'staging/shop', before: 3 },
    ],
    commands: [deploy('v2'), { type: 'override' }, { type: 'promote' }, deploy('v3')],
  },
  removed: { commands: [...release('v2'), { type: 'remove' }] },
} satisfies Record<string, Story>;

const recordings = new Map<string, Promise<Recording>>();
let copies = 0;

/** A new rollout with that history, which has just ended. Its namespace may be as in `eu:shop`. */
export async function given(
  story: keyof typeof STORIES,
  namespace = `team-${++copies}`,
  name = 'store',
): Promise<RolloutId> {
  const recording = recordings.get(story) ?? record(STORIES[story]);
  recordings.set(story, recording);
  const { events, report, endedAt } = await recording;
  const id = { ...parseNamespace(namespace), name };
  const [stream, shift] = [formatRolloutId(id), Date.now() - endedAt];
  const log = new PostgresEventLog(site.database);
  for (let done = 0, first; (first = events[done]);) {
    const { origin } = first;
    const end = events.findIndex(
      (each, index) => index > done && each.origin.source !== origin.source,
    );
    const batch = events
      .slice(done, end < 0 ? undefined : end)
      .map(({ type, schemaVersion, data, at }) => ({
        type,
        schemaVersion,
        data: type === 'SpecApplied' ? { ...(data as object), id } : data,
        happenedAt: at + shift,
      }));
    await log.append({ stream, expectedVersion: done, events: batch, origin });
    done += batch.length;
  }
  const schedule = new PostgresReconcileSchedule(site.database);
  const lease = await schedule.claim(stream, 60_000);
  const wait = report.wait && { ...report.wait, since: report.wait.since + shift };
  if (lease) await schedule.finish(lease, { dueInMs: 0, report: { ...report, wait } });
  return id;
}

async function record({
  manifests = 'alb-ping-pong',
  spec = {},
  objects = [],
  gates,
  commands,
}: Story): Promise<Recording> {
  const text = readFileSync(`scenarios/manifests/${manifests}.yaml`, 'utf8');
  const [rollout = {}, ...others] = parseAllDocuments(text).map(
    (each) => each.toJS() as JsonObject,
  );
  const { clock, world } = buildModel();
  const sluice = new ModelSluice(world, clock);
  const data = { resultType: 'vector', result: [{ metric: {}, value: [0, '0.31'] }] };
  sluice.fleet.metrics = async () => ({
    status: 200,
    body: JSON.stringify({ status: 'success', data }),
  });
  async function play(): Promise<void> {
    await createObjects(world, [...(others as unknown as ClusterObject[]), ...objects]);
    await sluice.submit(mergePatch(rollout, { spec }));
    await sleep(clock, 60_000);
    if (gates) {
      const metadata = { annotations: { 'sluice/gates': JSON.stringify(gates) } };
      await sluice.submit(mergePatch(rollout, { metadata, spec }));
    }
    for (const command of commands) {
      await sluice.execute(command);
      await sleep(clock, 60_000);
    }
  }
  await clock.run(play());
  world.stop();
  const { events } = sluice.store;
  const report = (await sluice.store.report(`${world.namespace}/shop`)) as Report;
  return { events, report, endedAt: clock.now() };
}

/** argo/pay has dropped requests for 70 s in one of its two releases, and argo/cart for none. */
export async function givenShadowReport(): Promise<void> {
  const [store, now] = [new ShadowStore(site.database), Date.now()];
  const hour = 3_600_000;
  const gap = {
    from: now - 9000,
    to: now - 1000,
    source: 'shadow',
    reason: 'shadow mode was not running',
  } as const;
  if ((await site.bob.shadowReport()).items.length > 0) return;
  await store.acquire('test');
  const releases = [
    releaseRecord('argo/cart'),
    releaseRecord('argo/pay', 70, now - hour),
    releaseRecord('argo/pay', 0, now - 2 * hour),
  ];
  await store.save('test', { releases, gaps: [gap], judgedUntil: now });
}
