// What `demo --keep` leaves beside the story's own rollout, so that each view has something to show.
import type { SluiceClient, Status } from '@sluice/client';
import { createObjects, type ClusterObject, type Stage } from '@sluice/lab-rehearsal';
import { setTimeout as sleep } from 'node:timers/promises';
import { SluiceController } from '../cluster/sluice-controller';

interface Example {
  readonly name: string;
  readonly about: string;
  readonly services: readonly string[];
  readonly strategy: object;
  readonly sidecars?: readonly object[];
  /** Where its release of v2 comes to rest. */
  readonly rests: (status: Status) => boolean;
}

const PATIENCE_MS = 120_000;
const POLL_MS = 250;

const isPaused = ({ phase }: Status): boolean => phase === 'Paused';

const EXAMPLES: readonly Example[] = [
  {
    name: 'cart',
    about: 'a blue-green release that waits for a promotion',
    services: ['cart', 'cart-preview'],
    strategy: {
      blueGreen: {
        activeService: 'cart',
        previewService: 'cart-preview',
        autoPromotionEnabled: false,
      },
    },
    rests: isPaused,
  },
  {
    name: 'search',
    about: 'a canary that its analysis has aborted',
    services: ['search'],
    strategy: {
      canary: {
        steps: [
          { setWeight: 50 },
          {
            analysis: {
              templates: [{ templateName: 'success-rate' }],
              args: [{ name: 'hash', valueFrom: { podTemplateHashValue: 'Latest' } }],
            },
          },
        ],
      },
    },
    rests: ({ revisions }) => revisions[0]?.role === 'aborted',
  },
  {
    name: 'checkout',
    about: 'a paused canary with a sidecar and no router',
    services: ['checkout'],
    sidecars: [{ name: 'envoy', image: 'registry.example/envoy:1.30' }],
    strategy: { canary: { steps: [{ setWeight: 50 }, { pause: {} }] } },
    rests: isPaused,
  },
  {
    name: 'ranking',
    about: 'an experiment that runs for a day',
    services: ['ranking'],
    strategy: {
      canary: {
        steps: [
          {
            experiment: {
              duration: '24h',
              templates: [
                { name: 'baseline', specRef: 'stable' },
                { name: 'candidate', specRef: 'canary' },
              ],
            },
          },
        ],
      },
    },
    rests: ({ experiment }) => experiment?.phase === 'Running',
  },
];

/** Resolves, once each is at rest, to their names and what they show. */
export async function addExamples(stage: Stage): Promise<[string, string][]> {
  const { controller, world } = stage;
  if (!(controller instanceof SluiceController)) throw new Error('the examples need a server');
  const client = await controller.client();
  const services = EXAMPLES.flatMap(servicesOf);
  await createObjects(world, [...services, successRate(await serveFallingRate(stage))]);
  await Promise.all(EXAMPLES.map((example) => release(client, world.namespace, example)));
  return EXAMPLES.map(({ name, about }) => [name, about]);
}

async function release(client: SluiceClient, namespace: string, example: Example): Promise<void> {
  const { name, rests } = example;
  const id = { namespace, name };
  async function until(holds: Example['rests']): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
      const status = await client.status(id);
      if (holds(status)) return;
      if (Date.now() > deadline) throw new Error(`the example ${name} is stuck: ${status.message}`);
    }
  }
  await client.apply({
    namespace,
    manifests: [{ file: `${name}.json`, text: JSON.stringify(rolloutOf(example)) }],
  });
  await until(({ phase }) => phase === 'Healthy');
  await client.command(id, 'set-image', {
    container: name,
    image: `registry.example/${name}:v2`,
    reason: 'an example to explore',
  });
  await until(rests);
}

function servicesOf({ name: app, services }: Example): ClusterObject[] {
  const spec = { selector: { app }, ports: [{ port: 80, targetPort: 8080 }] };
  return services.map((name) => ({ kind: 'Service', metadata: { name }, spec }));
}

function rolloutOf({ name, strategy, sidecars = [] }: Example): object {
  const labels = { app: name };
  const container = {
    name,
    image: `registry.example/${name}:v1`,
    ports: [{ containerPort: 8080 }],
    readinessProbe: { httpGet: { path: '/', port: 8080 } },
  };
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Rollout',
    metadata: { name, annotations: { 'sluice/settle': '2s' } },
    spec: {
      replicas: 2,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [...sidecars, container] } },
      strategy,
    },
  };
}

function successRate(address: string): ClusterObject {
  const requests = (code: string): string =>
    `sum(rate(http_requests_total{hash="{{args.hash}}"${code}}[1m]))`;
  const metric = {
    name: 'success-rate',
    interval: '1s',
    count: 10,
    successCondition: 'result[0] >= 0.95',
    provider: { prometheus: { address, query: `${requests(',code!~"5.."')} /\n${requests('')}` } },
  };
  return {
    kind: 'AnalysisTemplate',
    metadata: { name: 'success-rate' },
    spec: { args: [{ name: 'hash' }], metrics: [metric] },
  };
}

/** A stand-in for Prometheus. Its fourth answer fails, and so does that of each retry. */
function serveFallingRate(stage: Stage): Promise<string> {
  const rates = ['0.998', '0.991', '0.97', '0.88'];
  let asked = 0;
  return stage.serveMetrics(async () => {
    const result = [{ metric: {}, value: [Date.now() / 1000, rates[asked++ % rates.length]] }];
    return {
      status: 200,
      body: JSON.stringify({ status: 'success', data: { resultType: 'vector', result } }),
    };
  });
}
