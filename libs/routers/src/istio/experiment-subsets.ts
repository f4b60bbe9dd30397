// As under Argo, each of an experiment's Services that a route lists has a subset of the same name. The
// route leads to the Service, so no request depends on these. An annotation says which are Sluice's.
import { same, type Backend, type Split } from '@sluice/domain';
import { HASH_LABEL, patchAsSeen, type KubeObject } from '@sluice/kubernetes';
import type { Context } from '../route';
import type { DestinationRule } from './objects';

const PREFIX = 'subsets.sluice/';

type Subsets = DestinationRule['spec']['subsets'];

export class ExperimentSubsets {
  private constructor(
    private readonly context: Context,
    private readonly rule: KubeObject & DestinationRule,
    private readonly hashes: ReadonlyMap<Backend, string | undefined>,
  ) {}

  static async open(
    context: Context,
    rule: KubeObject & DestinationRule,
  ): Promise<ExperimentSubsets> {
    const { kube, id, experiment } = context;
    const hashes = await Promise.all(
      Object.keys(experiment?.weights ?? {}).map(async (name) => {
        const service = await kube.get('Service', id.namespace, name);
        return [name, service?.spec.selector?.[HASH_LABEL]] as const;
      }),
    );
    return new ExperimentSubsets(context, rule, new Map(hashes));
  }

  areAsIn(split: Split): boolean {
    return same(this.rule.spec.subsets, this.listFor(split).subsets);
  }

  async write(split: Split): Promise<void> {
    if (this.areAsIn(split)) return;
    const { subsets, added } = this.listFor(split);
    const annotations = { [this.key]: added.map(({ name }) => name).join() || null };
    await patchAsSeen(this.context.kube, 'DestinationRule', this.rule, {
      metadata: { annotations },
      spec: { subsets },
    });
  }

  private get key(): string {
    return PREFIX + this.context.id.name;
  }

  private listFor({ experiment }: Split): { subsets: Subsets; added: Subsets } {
    const { metadata, spec } = this.rule;
    const noted = metadata.annotations?.[this.key]?.split(',') ?? [];
    const others = spec.subsets.filter(({ name }) => !noted.includes(name));
    const added = Object.keys(experiment?.weights ?? {}).flatMap((name) => {
      const hash = this.hashes.get(name);
      const isFree = !others.some((each) => each.name === name);
      return hash && isFree ? { name, labels: { [HASH_LABEL]: hash } } : [];
    });
    // Those that are right keep their places, or two rollouts would take turns at being last.
    const kept = spec.subsets.filter(
      (each) => others.includes(each) || added.some((one) => same(one, each)),
    );
    const missing = added.filter((one) => !kept.some((each) => same(one, each)));
    return { subsets: [...kept, ...missing], added };
  }
}

/** Those of any rollout, for a sync to keep. */
export function experimentSubsetsOn({ metadata, spec }: KubeObject & DestinationRule): Subsets {
  const noted = Object.entries(metadata.annotations ?? {}).flatMap(([key, names]) =>
    key.startsWith(PREFIX) ? names.split(',') : [],
  );
  return spec.subsets.filter(({ name }) => noted.includes(name));
}
