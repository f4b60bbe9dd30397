import { same, type Split } from '@sluice/domain';
import {
  epochOf,
  ownedBy,
  patchAsSeen,
  replacing,
  stamp,
  whereListed,
  type Ingress,
} from '@sluice/kubernetes';
import { classOf } from '../alb/ingress-class';
import { INGRESS_PERMISSIONS, servicesOfIngress } from '../ingress';
import { missing, Unfit, type Adapter, type Context, type Route } from '../route';
import { canaryName, canarySpec, upstreamsOf } from './canary-ingress';
import type { NginxRouter } from './manifest';

const CLASS = 'kubernetes.io/ingress.class';
/** nginx takes any smaller `canary-weight-total` for this. */
const LEAST_TOTAL = 100;
const LEGACY = 'affinity-canary-behavior';

/** ingress-nginx, whose weight is on a second Ingress. The user's own is only read. */
export const nginx: Adapter<NginxRouter> = {
  kind: 'nginx',
  watches: ['Ingress'],
  references: { Ingress: servicesOfIngress },
  permissions: [
    ...INGRESS_PERMISSIONS,
    // No call uses this. OwnerReferencesPermissionEnforcement asks it of whoever sets an owner.
    whereListed('Ingress', ['delete'], "give nginx's canary Ingress an owner"),
  ],
  ownsRoute: true,
  async open(router, context) {
    const names = [router.stableIngress, canaryName(context.id, router.stableIngress)];
    const ingresses = await context.neighbours.ingresses(context.id.namespace, { names });
    const main = ingresses.find(({ metadata }) => metadata.name === router.stableIngress);
    if (!main) throw missing('Ingress', router.stableIngress, context.id);
    return new NginxRoute(router, context, main, ingresses);
  },
};

class NginxRoute implements Route {
  readonly name: string;
  readonly epoch: number;
  readonly seen: Split;
  readonly stickyMs: number;
  private readonly canaryName: string;
  private readonly canary: Ingress | undefined;
  private readonly spec: Ingress['spec'];

  constructor(
    private readonly router: NginxRouter,
    private readonly context: Context,
    private readonly main: Ingress,
    ingresses: readonly Ingress[],
  ) {
    this.canaryName = canaryName(context.id, router.stableIngress);
    this.canary = ingresses.find(({ metadata }) => metadata.name === this.canaryName);
    this.spec = canarySpec(main, context.lanes);
    this.checkPlaces(ingresses);
    this.checkUpstreams(ingresses);
    this.name = `Ingress ${this.canaryName}`;
    this.epoch = this.canary ? epochOf(this.canary, context.id) : 0;
    this.seen = this.read();
    this.stickyMs = this.affinitySeconds() * 1000;
  }

  get copiedFrom(): Route['copiedFrom'] {
    return { kind: 'Ingress', name: this.router.stableIngress };
  }

  /** Its paths to the stable Service carry the weights, and nginx allows none to the canary's. */
  get unmanaged(): Ingress {
    return { ...this.main, spec: {} };
  }

  says(split: Split): boolean {
    const present = this.canary?.metadata.annotations ?? {};
    const isThere = ([key, value]: [string, string | null]): boolean =>
      (present[key] ?? null) === value;
    return (
      same(this.canary?.spec, this.spec) &&
      Object.entries(this.annotationsFor(split.weights.b)).every(isThere)
    );
  }

  async write(split: Split, epoch: number): Promise<void> {
    const { kube, id } = this.context;
    if (this.canary) {
      const annotations = { ...this.annotationsFor(split.weights.b), ...stamp(id, epoch) };
      const spec = replacing(this.canary.spec, this.spec);
      return patchAsSeen(kube, 'Ingress', this.canary, {
        metadata: { annotations, ...ownedBy(this.context, this.canary) },
        spec,
      });
    }
    // A create cannot be fenced, so it carries no weight and no stamp. The next write brings both.
    const annotations = Object.fromEntries(
      Object.entries(this.annotationsFor(0)).flatMap(([key, value]) =>
        value === null ? [] : [[key, value]],
      ),
    );
    const metadata = {
      namespace: id.namespace,
      name: this.canaryName,
      annotations,
      ...ownedBy(this.context),
    };
    await kube.create('Ingress', { metadata, spec: this.spec });
  }

  private read(): Split {
    const canary = this.isCanary(this.canary) ? this.canary : undefined;
    if (!canary) return { weights: { a: this.context.wiring.maxWeight, b: 0 }, mark: 0 };
    const total = Math.max(LEAST_TOTAL, this.number(canary, 'canary-weight-total'));
    const b = Math.min(total, this.number(canary, 'canary-weight'));
    return { weights: { a: total - b, b }, mark: 0 };
  }

  /** Every annotation that steers requests to the canary is Sluice's, to set or to remove. */
  private annotationsFor(weight: number): Record<string, string | null> {
    const { maxWeight } = this.context.wiring;
    const steering = Object.keys(this.canary?.metadata.annotations ?? {}).filter(
      (key) => key.startsWith(this.key('canary-')) || key === this.key(LEGACY),
    );
    return {
      ...Object.fromEntries(steering.map((key) => [key, null])),
      [CLASS]: this.main.metadata.annotations?.[CLASS] ?? null,
      ...this.router.annotations,
      [this.key('canary')]: 'true',
      [this.key('canary-weight')]: String(weight),
      [this.key('canary-weight-total')]: maxWeight === LEAST_TOTAL ? null : String(maxWeight),
    };
  }

  /** nginx uses one canary for a path, and drops any other with no sign outside its log. */
  private checkPlaces(ingresses: readonly Ingress[]): void {
    const main = `Ingress ${this.router.stableIngress}`;
    const places = placesOf(this.spec);
    if (places.length === 0) {
      throw new Unfit(`${main} has no path to the Service ${this.context.lanes.a}`);
    }
    for (const other of ingresses.filter((each) => each !== this.canary && this.isCanary(each))) {
      const place = placesOf(other.spec).find((each) => places.includes(each));
      if (!place || classOf(other) !== classOf(this.main)) continue;
      throw new Unfit(
        `${main} has another canary for ${place}: delete Ingress ${other.metadata.name}`,
      );
    }
  }

  /**
   * nginx keeps a weight on the upstream, which is a Service and a port, and not on the path. The
   * oldest Ingress that names the canary's upstream sets it, and a stable upstream has one canary.
   */
  private checkUpstreams(ingresses: readonly Ingress[]): void {
    const { id, wiring, lanes } = this.context;
    const own = wiring.routers.flatMap((each) =>
      each.kind === nginx.kind ? canaryName(id, (each as NginxRouter).stableIngress) : [],
    );
    const peers = ingresses.filter((each) => classOf(each) === classOf(this.main));
    const born = this.canary?.metadata.creationTimestamp;
    const older = peers.filter(
      ({ metadata }) =>
        !own.includes(metadata.name) && (!born || metadata.creationTimestamp <= born),
    );
    const canary = upstreamsOf(this.spec).map(({ upstream }) => upstream);
    const stable = upstreamsOf(this.main.spec, lanes.a).map(({ upstream }) => upstream);
    const stablePlaces = peers
      .flatMap(({ spec }) => upstreamsOf(spec))
      .flatMap(({ upstream, place }) => (stable.includes(upstream) ? place : []));
    for (const other of older) {
      const { name } = other.metadata;
      const paths = upstreamsOf(other.spec);
      if (paths.some(({ upstream }) => canary.includes(upstream))) {
        throw new Unfit(
          `Ingress ${name} names ${lanes.b} too, so nginx would ignore the canary's weight: ` +
            'give it a Service of its own, or name the port by number in one and by name in the other',
        );
      }
      if (this.isCanary(other) && paths.some(({ place }) => stablePlaces.includes(place))) {
        throw new Unfit(
          `Ingress ${name} is another canary for ${lanes.a}, and nginx follows only the older: delete it`,
        );
      }
    }
  }

  private affinitySeconds(): number {
    const { main } = this;
    if (main.metadata.annotations?.[this.key('affinity')] !== 'cookie') return 0;
    if (this.router.annotations[this.key(LEGACY)] === 'legacy') return 0;
    const seconds =
      this.number(main, 'session-cookie-max-age') || this.number(main, 'session-cookie-expires');
    if (seconds > 0) return seconds;
    throw new Unfit(
      `Ingress ${main.metadata.name} has cookie affinity with no end, so no drain could finish: ` +
        `give it a session-cookie-max-age, or add ${LEGACY}: legacy to additionalIngressAnnotations`,
    );
  }

  private isCanary(ingress: Ingress | undefined): boolean {
    // The spellings that Go's ParseBool takes.
    return /^(1|t|T|true|True|TRUE)$/.test(
      ingress?.metadata.annotations?.[this.key('canary')] ?? '',
    );
  }

  private number({ metadata }: Ingress, name: string): number {
    const text = metadata.annotations?.[this.key(name)] ?? '';
    return /^\d{1,15}$/.test(text) ? Number(text) : 0;
  }

  private key(name: string): string {
    return `${this.router.annotationPrefix}/${name}`;
  }
}

function placesOf(spec: Ingress['spec']): string[] {
  return upstreamsOf(spec).map(({ place }) => place);
}
