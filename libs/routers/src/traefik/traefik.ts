// Unless it runs with `allowEmptyServices`, Traefik drops a whole TraefikService when any Service in it has
// no endpoint, even at weight 0, and every request gets 404. So a lane with no weight is taken off the
// list. It stays while it selects the same pods as the other, so that at rest the object is as Git has it.
import { LANES, routeWeights, same, type Split } from '@sluice/domain';
import {
  EDIT,
  epochOf,
  everywhere,
  patchAsSeen,
  readSelector,
  stamp,
  WATCH,
  whereListed,
  type KubeObject,
} from '@sluice/kubernetes';
import { z } from 'zod';
import { getCustom } from '../custom-object';
import { betweenLanes, type Destinations } from '../destinations';
import { OtherBackends } from '../other-backends';
import { Unfit, type Adapter, type Context, type Route } from '../route';
import type { TraefikRouter } from './manifest';
import {
  entry,
  serviceOf,
  servicesOf,
  traefikService,
  type Entry,
  type TraefikService,
} from './objects';

const MAX_WEIGHT = 2 ** 31 - 1;

/** The entries that are off the list, each with its place there. */
const unlisted = z.array(z.object({ at: z.int().min(0), entry }));

/** A weighted TraefikService. */
export const traefik: Adapter<TraefikRouter> = {
  kind: 'traefik',
  watches: ['TraefikService'],
  references: {
    TraefikService: servicesOf,
    IngressRoute: servicesOf,
    IngressRouteTCP: servicesOf,
    IngressRouteUDP: servicesOf,
  },
  permissions: [
    everywhere('TraefikService', WATCH, 'notice changes to routes'),
    whereListed('TraefikService', EDIT, 'shift traffic on Traefik'),
  ],
  async open(router, context) {
    const [object, sharesPods] = await Promise.all([
      getCustom(context, 'TraefikService', router.traefikService, traefikService),
      lanesSharePods(context),
    ]);
    return new TraefikRoute(context, object, sharesPods);
  },
};

async function lanesSharePods({ kube, id, lanes }: Context): Promise<boolean> {
  const services = await Promise.all(
    LANES.map((lane) => kube.get('Service', id.namespace, lanes[lane])),
  );
  const [a, b] = services.map((service) => service && readSelector(service.spec.selector, 0));
  return !!a && !!b && same([a.selects, a.labels], [b.selects, b.labels]);
}

class TraefikRoute implements Route {
  /** Traefik ignores a cookie for a Service that has no weight. */
  readonly stickyMs = 0;
  /** Nothing in the cluster says whether it runs with `allowEmptyServices`. */
  readonly failsWithEitherLane = true;
  readonly renewsCookies: boolean;
  readonly name: string;
  readonly epoch: number;
  readonly seen: Split | undefined;
  readonly needsRewrite: boolean;
  private readonly destinations: Destinations<Entry>;
  private readonly others: OtherBackends;
  private readonly unlistedKey: string;
  /** With a lane that is off the list. */
  private readonly entries: readonly Entry[];

  constructor(
    private readonly context: Context,
    private readonly object: KubeObject & TraefikService,
    private readonly sharesPods: boolean,
  ) {
    const { id, lanes } = context;
    const { services, sticky } = object.spec.weighted;
    this.name = `TraefikService ${object.metadata.name}`;
    this.epoch = epochOf(object, id);
    this.renewsCookies = sticky?.cookie !== undefined;
    this.destinations = betweenLanes<Entry>(lanes, (each) => serviceOf(each, id.namespace), 1);
    this.unlistedKey = `unlisted.sluice/${id.name}`;
    this.entries = this.withUnlisted(services);
    if (!this.destinations.split(this.entries))
      throw new Unfit(`${this.name} needs both ${lanes.a} and ${lanes.b} in weighted.services`);
    this.seen = this.destinations.seen([this.entries], []);
    this.needsRewrite = !same(services, this.toList(this.entries));
    const found = [this.destinations.proportionIn(this.entries)];
    this.others = new OtherBackends(object, id, found, MAX_WEIGHT);
  }

  get unmanaged(): KubeObject & { spec: object } {
    return { ...this.object, spec: {} };
  }

  says(split: Split): boolean {
    return same(this.entries, this.entriesFor(split));
  }

  write(split: Split, epoch: number): Promise<void> {
    const { kube, id } = this.context;
    const entries = this.entriesFor(split);
    const services = this.toList(entries);
    const left = entries.flatMap((entry, at) => (services.includes(entry) ? [] : { at, entry }));
    const annotations = {
      [this.unlistedKey]: left.length > 0 ? JSON.stringify(left) : null,
      ...this.others.annotation,
      ...stamp(id, epoch),
    };
    return patchAsSeen(kube, 'TraefikService', this.object, {
      metadata: { annotations },
      spec: { weighted: { ...this.object.spec.weighted, services } },
    });
  }

  private entriesFor(split: Split): Entry[] {
    const weights = routeWeights(split, false);
    return this.destinations.reweighted(
      this.entries,
      weights,
      this.others.beside(weights.total, 0),
    );
  }

  private toList(entries: readonly Entry[]): readonly Entry[] {
    return this.sharesPods ? entries : this.destinations.withoutIdleLane(entries);
  }

  private withUnlisted(services: readonly Entry[]): Entry[] {
    const missing = LANES.filter((lane) => !this.destinations.to(lane, services));
    const entries = [...services];
    for (const { at, entry } of readUnlisted(
      this.object.metadata.annotations?.[this.unlistedKey],
    )) {
      if (missing.some((lane) => this.destinations.to(lane, [entry])))
        entries.splice(at, 0, { ...entry, weight: 0 });
    }
    return entries;
  }
}

/** Anyone can edit an annotation, so what does not fit counts as none. */
function readUnlisted(text = '[]'): z.infer<typeof unlisted> {
  try {
    return unlisted.parse(JSON.parse(text));
  } catch {
    return [];
  }
}
