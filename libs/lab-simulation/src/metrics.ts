// What a trial's analyses measure, and what must be true of them afterwards.
import type { StoredEvent } from '@sluice/event-store';
import type { ClusterObject, ModelSluice } from '@sluice/lab-rehearsal';
import { sleep, tagOf, type Clock, type World } from '@sluice/lab-world';
import type { Send } from '@sluice/util';
import type { Finding } from './ending';
import type { FaultyNetwork } from './faulty-network';

/** An image that serves, and fails every measurement. */
export const SICK_IMAGE = 'sick';
export const TEMPLATES = ['once', 'thrice', 'streak', 'job', 'endless'] as const;

const TOKEN = 'a-token-that-no-event-may-hold';

export function analysisObjects(): ClusterObject[] {
  const url = 'http://metrics.example/{{args.hash}}';
  const headers = [{ key: 'x-caller', value: '{{args.token}}' }];
  const web = {
    provider: { web: { url, headers } },
    successCondition: 'asFloat(result.errors) < 0.1',
  };
  const containers = [{ name: 'soak', image: 'soak:1', command: ['sleep', '20'] }];
  const job = {
    spec: { backoffLimit: 0, template: { spec: { restartPolicy: 'Never', containers } } },
  };
  const metrics: Record<(typeof TEMPLATES)[number], object[]> = {
    once: [web],
    thrice: [
      {
        ...web,
        count: 3,
        interval: '10s',
        failureLimit: 1,
        failureCondition: 'result.errors == 1',
      },
    ],
    streak: [{ ...web, count: 5, interval: '5s', failureLimit: -1, consecutiveSuccessLimit: 2 }],
    job: [{ provider: { job } }, { ...web, initialDelay: '15s' }],
    endless: [{ ...web, interval: '30s', initialDelay: '5s' }],
  };
  const args = [
    { name: 'hash' },
    { name: 'token', valueFrom: { secretKeyRef: { name: 'metrics', key: 'token' } } },
  ];
  return [
    { kind: 'Secret', metadata: { name: 'metrics' }, data: { token: btoa(TOKEN) } },
    ...TEMPLATES.map((name): ClusterObject => ({
      kind: 'AnalysisTemplate',
      metadata: { name },
      spec: {
        args,
        metrics: metrics[name].map((metric, index) => ({ name: `m${index}`, ...metric })),
      },
    })),
  ];
}

/** A careless service: it echoes its caller's token. */
export function metricService(sluice: ModelSluice, clock: Clock, network: FaultyNetwork): Send {
  // A hash stands for one template for good, whatever becomes of the log.
  const sick = new Set<string>();
  return async ({ url, headers }) => {
    for (const { hash, images } of (await sluice.status())?.revisions ?? [])
      if (tagOf(images[0] ?? '') === SICK_IMAGE) sick.add(hash);
    const trouble = network.metricTrouble();
    if (trouble === 'slow') await sleep(clock, 9000);
    const errors = sick.has(url.pathname.slice(1)) ? 1 : trouble === 'NaN' ? 'NaN' : 0;
    return { status: trouble === 'down' ? 503 : 200, body: JSON.stringify({ errors, ...headers }) };
  };
}

export function checkAnalyses(world: World, events: readonly StoredEvent[]): Finding | undefined {
  const taken = events
    .filter(({ type }) => type === 'MeasurementTaken')
    .map(({ data }) => data as { run: string; metric: string; number: number });
  if (JSON.stringify(taken).includes(TOKEN)) return ['leak', 'a Secret is in the log'];
  if (
    new Set(taken.map(({ run, metric, number }) => `${run} ${metric} ${number}`)).size <
    taken.length
  ) {
    return ['miscounted', 'a measurement is counted twice'];
  }
  const running = world.mirror.all('Job').find(({ status }) => !status?.conditions);
  return running && ['wrong end', `Job ${running.metadata.name} still runs`];
}
