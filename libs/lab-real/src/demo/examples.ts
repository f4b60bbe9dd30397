// What `demo --keep` leaves beside the story's own rollout, so that each view has something to show.
import { SluiceClient, type Status } from '@sluice/client';
import { createObjects, type ClusterObject, type Stage } from '@sluice/lab-rehearsal';
import { setTimeout as sleep } from 'node:timers/promises';
import { SluiceController } from '../cluster/sluice-controller';

interface Workload {
  readonly name: string;
  readonly services: readonly string[];
  readonly strategy: object;
  readonly sidecars?: readonly object[];
}

interface Example extends Workload {
  readonly about: string;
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

const MEMBERS: readonly Workload[] = ['ledger', 'billing'].map((name) => ({
  name,
  services: [name],
  strategy: { canary: { steps: [{ setWeight: 50 }] } },
}));

const TRAIN = 'payments';

/** Resolves, once each is at rest, to their names and what they show. */
export async function addExamples(stage: Stage): Promise<[string, string][]> {
  const { controller, world } = stage;
  if (!(controller instanceof SluiceController)) throw new Error('the examples need a server');
  const client = await controller.client();
  const { namespace } = world;
  const services = [...EXAMPLES, ...MEMBERS].flatMap(servicesOf);
  await createObjects(world, [...services, successRate(await serveFallingRate(stage))]);
  await Promise.all([
    ...EXAMPLES.map((example) => release(client, namespace, example)),
    runTrain(client, await controller.server.url, namespace),
  ]);
  return [
    ...EXAMPLES.map(({ name, about }): [string, string] => [name, about]),
    [TRAIN, 'a train that has released ledger, and waits for your approval before billing'],
  ];
}

async function release(client: SluiceClient, namespace: string, example: Example): Promise<void> {
  const { name, rests } = example;
  const id = { namespace, name };
  await deploy(client, namespace, example);
  await client.command(id, 'set-image', {
    container: name,
    image: `registry.example/${name}:v2`,
    reason: 'an example to explore',
  });
  await until(name, () => client.status(id), rests);
}

async function runTrain(client: SluiceClient, server: string, namespace: string): Promise<void> {
  await Promise.all(MEMBERS.map((member) => deploy(client, namespace, member)));
  await apply(client, namespace, TRAIN, trainIn(namespace));
  // Nobody may approve their own run, so a pipeline asks for this one.
  const { secret } = await client.issueToken({
    name: 'ci',
    grants: [{ role: 'deploy', namespace }],
  });
  await new SluiceClient({ server, token: secret }).runTrain(TRAIN, {
    images: MEMBERS.map(({ name }) => `registry.example/${name}:v2`),
    reason: 'an example to explore',
  });
  await until(
    TRAIN,
    () => client.run(TRAIN, 1),
    ({ stages }) => stages.some(({ gates }) => gates.length > 0),
  );
}

async function deploy(client: SluiceClient, namespace: string, workload: Workload): Promise<void> {
  const { name } = workload;
  await apply(client, namespace, name, rolloutOf(workload));
  await until(
    name,
    () => client.status({ namespace, name }),
    ({ phase }) => phase === 'Healthy',
  );
}

async function apply(
  client: SluiceClient,
  namespace: string,
  name: string,
  manifest: object,
): Promise<void> {
  await client.apply({
    namespace,
    manifests: [{ file: `${name}.json`, text: JSON.stringify(manifest) }],
  });
}

async function until<State extends { readonly message: string }>(
  name: string,
  read: () => Promise<State>,
  holds: (state: State) => boolean,
): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
    const state = await read();
    if (holds(state)) return;
    if (Date.now() > deadline) throw new Error(`the example ${name} is stuck: ${state.message}`);
  }
}

function trainIn(namespace: string): object {
  const stages = [
    { name: 'back-end', rollouts: [`${namespace}/ledger`] },
    {
      name: 'front-end',
      rollouts: [`${namespace}/billing`],
      gates: [{ name: 'sign-off', approvals: 1 }],
    },
  ];
  return { apiVersion: 'sluice/v1', kind: 'Train', metadata: { name: TRAIN }, spec: { stages } };
}

function servicesOf({ name: app, services }: Workload): ClusterObject[] {
  const spec = { selector: { app }, ports: [{ port: 80, targetPort: 8080 }] };
  return services.map((name) => ({ kind: 'Service', metadata: { name }, spec }));
}

function rolloutOf({ name, strategy, sidecars = [] }: Workload): object {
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
