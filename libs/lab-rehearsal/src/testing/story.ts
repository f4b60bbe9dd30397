// A test of one rollout on the model, with the means to do more to it than a scenario can.
import type { StoredEvent } from '@sluice/event-store';
import type { KubeObject } from '@sluice/kubernetes';
import {
  Judge,
  mergePatch,
  sleep,
  tagOf,
  trafficOf,
  versionOf,
  type JsonObject,
  type RolloutObject,
  type World,
} from '@sluice/lab-world';
import { deepStrictEqual } from 'node:assert';
import type { ApiServer } from '../model/api-server';
import { ModelSluice } from '../model/model-sluice';
import { buildModel, type Model } from '../model/model-stage';
import { FAULTLESS } from '../model/network';
import { createObjects } from '../scenario/cluster';
import { Kubectl } from '../scenario/kubectl';
import { loadScenario, type Scenario } from '../scenario/load';
import { FOR_SLUICE } from '../scenario/object-controller';
import type { OfflineOperatorCommand, OperatorCommand } from '../scenario/stage';

export const canary = await loadScenario('scenarios/crash-during-drain.yaml');

export const image = (tag: string): OperatorCommand => ({
  type: 'setImage',
  container: '*',
  image: `registry.example/shop:${tag}`,
});

interface StoryOptions {
  /** In place of applying the manifest. */
  readonly setUp?: (lab: Lab) => Promise<unknown>;
  readonly patch?: JsonObject;
  /** Only its manifests are used. */
  readonly from?: Scenario;
  readonly via?: 'api' | 'object';
}

/** Its functions may be taken off it. Times are seconds, and those that direct wait a minute. */
class Lab {
  readonly api: ApiServer;
  readonly world: World;
  readonly sluice: ModelSluice;
  readonly kubectl: Kubectl;
  readonly judge: Judge;

  constructor(
    { api, world, clock }: Model,
    readonly manifest: RolloutObject,
    private readonly via: 'api' | 'object',
  ) {
    [this.api, this.world] = [api, world];
    this.sluice = new ModelSluice(world, clock, FAULTLESS, 2);
    this.sluice.id = { namespace: 'lab', name: 'shop' };
    this.judge = new Judge(world);
    this.kubectl = new Kubectl(world, 'shop');
  }

  readonly wait = (seconds = 60): Promise<void> => sleep(this.world.clock, seconds * 1000);
  readonly object = (): KubeObject | undefined => this.api.get('Rollout', 'lab', 'shop');
  readonly edit = (change: object, subresource?: 'status'): KubeObject =>
    this.api.patch('Rollout', 'lab', 'shop', change, subresource);
  readonly pods = (): string[] => this.api.list('Pod', 'lab').map(({ metadata }) => metadata.uid);
  readonly recorded = (type: string): StoredEvent[] =>
    this.sluice.store.events.filter((event) => event.type === type);
  readonly release = (tag: string, seconds?: number): Promise<void> =>
    this.direct(image(tag), seconds);

  readonly apply = (): Promise<unknown> =>
    this.via === 'api'
      ? this.sluice.submit(this.manifest)
      : this.kubectl.apply(mergePatch(this.manifest, { metadata: { labels: FOR_SLUICE } }));

  readonly direct = async (command: OperatorCommand, seconds?: number): Promise<void> => {
    await (this.via === 'api' ? this.sluice.execute(command) : this.kubectl.run(command));
    await this.wait(seconds);
  };

  readonly offline = (command: OfflineOperatorCommand): Promise<unknown> =>
    this.via === 'api' ? this.sluice.directOffline(command) : this.kubectl.run(command);

  // These three are by version.

  readonly roles = async (): Promise<object> => {
    const { revisions = [] } = (await this.sluice.status()) ?? {};
    return Object.fromEntries(revisions.map(({ images, role }) => [tagOf(images[0] ?? ''), role]));
  };

  readonly sizes = (): object =>
    Object.fromEntries(
      this.api
        .list('ReplicaSet', 'lab')
        .map(({ spec }) => [versionOf(spec.template.spec), spec.replicas]),
    );

  /** Percent of live requests. */
  readonly shares = (): object => {
    const [shares = []] = trafficOf(this.world, 'shop-preview');
    return Object.fromEntries([...shares].map(([tag, share]) => [tag, Math.round(share * 100)]));
  };
}

/** Runs a story with two workers, once v1 serves. No request may be dropped in it. */
export async function story(
  tell: (lab: Lab) => Promise<void>,
  options: StoryOptions = {},
): Promise<void> {
  const { setUp, patch = {}, from = canary, via = 'object' } = options;
  const model = buildModel();
  const manifest = mergePatch(mergePatch(from.rollout, { metadata: { namespace: 'lab' } }), patch);
  const lab = new Lab(model, manifest, via);
  async function play(): Promise<void> {
    await createObjects(model.world, from.objects);
    await (setUp ?? lab.apply)(lab);
    await lab.wait();
    lab.judge.begin();
    await tell(lab);
  }
  await model.clock.run(play());
  model.world.stop();
  deepStrictEqual(lab.judge.violations, []);
}
