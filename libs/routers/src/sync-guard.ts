// A GitOps sync writes a route as Git has it, with the weights of a rollout at rest. In mid-release
// that sends everything to a stable revision which may have shrunk, or to a ping-pong lane with no
// pods, and repairing it afterwards is too late. So Sluice's fields are put back before it is stored.
import {
  type Checkpoint,
  experimentInForce,
  filterRecord,
  type Labels,
  splitsInForce,
} from '@sluice/domain';
import {
  epochOf,
  keepPins,
  type KubeClient,
  KubeCluster,
  type KubeObject,
  partOn,
  stampedBy,
} from '@sluice/kubernetes';
import { z } from 'zod';
import { adapterOf, ADAPTERS } from './adapters';
import { openRoutes } from './open-routes';
import { routeName } from './other-namespace';
import { OWNER_ANNOTATIONS } from './owner-annotations';
import { Unfit, type Route } from './route';
import { RouteNeighbours } from './route-neighbours';

const OWN_ANNOTATION = /(^|\.)sluice\//;
const service = z.object({
  spec: z.looseObject({ selector: z.record(z.string(), z.string()).optional() }),
});

/** What a route's `write` sends. */
interface RoutePatch {
  readonly metadata: { readonly annotations: Readonly<Record<string, string | null>> };
  readonly spec?: object;
}

type Rollout = Checkpoint['rollout'];
type Specified = KubeObject & { readonly spec?: object };

/** It reads the checkpoint and not the log, so that it works while Postgres is away. It writes nothing. */
export class SyncGuard {
  constructor(private readonly kube: KubeClient) {}

  /** `asked`, with the weights, header routes and pins that `before` has. All else is as it was asked. */
  async keep(before: KubeObject, asked: KubeObject): Promise<KubeObject> {
    const { annotations = {} } = before.metadata;
    const own = filterRecord(
      annotations,
      (key) => OWN_ANNOTATION.test(key) && !OWNER_ANNOTATIONS.includes(key),
    );
    const cluster = new KubeCluster(this.kube);
    let kept = asked;
    for (const id of stampedBy(before, this.kube.cluster)) {
      const state = (await cluster.checkpoint(id)).latest?.rollout;
      // One that is on hold or has been let go is for a person to steer.
      if (!state || !['managed', 'removing'].includes(state.standing)) continue;
      kept = await this.keepFor(state, before, patched(kept, { metadata: { annotations: own } }));
    }
    return kept;
  }

  private async keepFor(
    state: Rollout,
    before: KubeObject,
    asked: KubeObject,
  ): Promise<KubeObject> {
    if (before.kind === 'Service') return withPins(before, asked);
    const pinned = ADAPTERS.map((adapter) => adapter.keepPins?.(before, asked)).find(Boolean);
    if (pinned) return pinned;
    const { traffic } = state.intent;
    const old = traffic && (await this.open(state, before, () => undefined));
    // The checkpoint may be a write ahead of the object, and that write is for the worker to make.
    const split = old && splitsInForce(traffic).find((each) => old.says(each));
    if (!split) return asked;
    let kept = asked;
    const route = await this.open(state, asked, (patch) => (kept = patched(asked, patch)));
    await route?.write(split, epochOf(before, state.id, partOn(before, state.id)));
    return kept;
  }

  /** The route that `object` would be, whose write goes to `onWrite` and not to the cluster. */
  private async open(
    { id, intent: { wiring, traffic } }: Rollout,
    object: KubeObject,
    onWrite: (patch: RoutePatch) => void,
  ): Promise<Route | undefined> {
    if (wiring?.kind !== 'routed') return undefined;
    const isObject = (
      kind: string,
      { namespace, name }: { namespace?: string; name: string },
    ): boolean =>
      kind === object.kind &&
      namespace === object.metadata.namespace &&
      name === object.metadata.name;
    const kube = Object.assign(Object.create(this.kube) as KubeClient, {
      get: (...[kind, namespace, name]: Parameters<KubeClient['get']>) =>
        isObject(kind, { namespace, name })
          ? Promise.resolve(object)
          : this.kube.get(kind, namespace, name),
      patch: async (kind: string, namespace: string, name: string, patch: RoutePatch) => {
        if (isObject(kind, { namespace, name })) onWrite(patch);
      },
      delete: () => Promise.resolve(),
    });
    const [experiment, splits] = [experimentInForce(traffic), traffic && splitsInForce(traffic)];
    const routers = wiring.routers.filter((router) => !adapterOf(router).ownsRoute);
    const name = routeName(object.kind ?? '', object.metadata, id);
    const neighbours = new RouteNeighbours(kube);
    return (await openRoutes({ kube, neighbours, id, wiring, experiment, splits }, routers))
      .flatMap((result) => (result instanceof Unfit ? [] : result.route))
      .find((route) => route.name === name);
  }
}

function withPins(before: KubeObject, asked: KubeObject): Specified {
  const [old, { spec }] = [service.parse(before), service.parse(asked)];
  const { annotations } = before.metadata;
  const selector = keepPins({ selector: old.spec.selector, annotations }, spec.selector);
  return { ...asked, spec: { ...spec, selector } };
}

/** A route's patch replaces or removes whole fields of the spec, and annotations one by one. */
function patched(object: Specified, { metadata, spec }: RoutePatch): Specified {
  const annotations = withoutNulls({
    ...object.metadata.annotations,
    ...metadata.annotations,
  }) as Labels;
  return {
    ...object,
    metadata: { ...object.metadata, annotations },
    spec: withoutNulls({ ...object.spec, ...spec }),
  };
}

function withoutNulls(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
}
