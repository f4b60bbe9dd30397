import { LANES, layoutOf, type Backend, type Lane } from '@sluice/domain';
import {
  epochOf,
  keepPins,
  patchAsSeen,
  pinned,
  readSelector,
  stamp,
  type KubeObject,
} from '@sluice/kubernetes';
import { getCustom } from '../custom-object';
import { Unfit, type Context, type Subset } from '../route';
import { ExperimentSubsets, experimentSubsetsOn } from './experiment-subsets';
import type { IstioRouter } from './manifest';
import { destinationRule, serviceAt, type Entry } from './objects';

/** How a VirtualService names the two lanes. Its short hosts are in its own namespace, `from`. */
export interface Addressing {
  readonly laneOf: (entry: Entry) => Lane | undefined;
  readonly subsets?: Readonly<Record<Backend, Subset>>;
  readonly experimentSubsets?: ExperimentSubsets;
}

export function byHost({ id, lanes }: Context, from: string): Addressing {
  return {
    laneOf: ({ destination }) =>
      LANES.find((lane) => lanes[lane] === serviceAt(destination.host, id.namespace, from)),
  };
}

export async function bySubset(
  { name, stableSubset, canarySubset }: NonNullable<IstioRouter['destinationRule']>,
  context: Context,
  from: string,
): Promise<Addressing> {
  const { kube, id, lanes, wiring } = context;
  const rule = await getCustom(context, 'DestinationRule', name, destinationRule);
  const service = serviceAt(rule.spec.host, id.namespace);
  if (layoutOf(wiring).members.some(({ backend }) => backend === service)) {
    throw new Unfit(
      `DestinationRule ${name} needs a host that selects every revision, and ${service} selects one`,
    );
  }

  function open(part: string): Subset {
    const own = rule.spec.subsets.find((each) => each.name === part);
    if (!own) throw new Unfit(`DestinationRule ${name} has no subset ${part}`);
    return {
      fact: { ...readSelector(own.labels, epochOf(rule, id, part)), service },
      write(write) {
        const found = { selector: own.labels, annotations: rule.metadata.annotations };
        const { selector: labels, annotations } = pinned(found, write, part);
        const subsets = rule.spec.subsets.map((each) => (each === own ? { ...own, labels } : each));
        const metadata = { annotations: { ...annotations, ...stamp(id, write.epoch, part) } };
        return patchAsSeen(kube, 'DestinationRule', rule, { metadata, spec: { subsets } });
      },
    };
  }

  const names = { a: stableSubset, b: canarySubset };
  return {
    laneOf: ({ destination: { host, subset } }) =>
      LANES.find(
        (lane) => names[lane] === subset && serviceAt(host, id.namespace, from) === service,
      ),
    subsets: Object.fromEntries(LANES.map((lane) => [lanes[lane], open(names[lane])])),
    experimentSubsets: await ExperimentSubsets.open(context, rule),
  };
}

export function withSubsetPins(
  before: KubeObject,
  asked: KubeObject,
): (KubeObject & { spec: object }) | undefined {
  if (before.kind !== 'DestinationRule') return undefined;
  const [old, { spec }] = [destinationRule.parse(before), destinationRule.parse(asked)];
  const { annotations } = before.metadata;
  const subsets = spec.subsets.map((subset) => {
    const selector = old.spec.subsets.find(({ name }) => name === subset.name)?.labels;
    const isPinned = Object.keys(annotations ?? {}).some((key) =>
      key.startsWith(`${subset.name}.epoch.`),
    );
    const labels = keepPins({ selector, annotations }, subset.labels, subset.name);
    return isPinned ? { ...subset, labels } : subset;
  });
  const added = experimentSubsetsOn({ ...before, ...old }).filter(
    ({ name }) => !subsets.some((each) => each.name === name),
  );
  return { ...asked, spec: { ...spec, subsets: [...subsets, ...added] } };
}
