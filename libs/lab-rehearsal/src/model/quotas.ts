import { KubeError, type Pod, type ResourceQuota } from '@sluice/kubernetes';

type Amounts = Readonly<Record<string, string | number | undefined>>;

interface Consumer {
  readonly resources?: { readonly requests?: Amounts; readonly limits?: Amounts };
}

const COMPUTE = /^(?:(requests|limits)\.)?(cpu|memory)$/;
const DECIMAL = ['m', '', 'k', 'M', 'G', 'T'];
const BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti'];

/**
 * The ResourceQuota admission plugin, for pods and their containers' CPU and memory. A terminating
 * pod counts until it is gone. Quotas with scopes are not modelled, and refuse nothing.
 */
export function guardQuota({ metadata, spec }: ResourceQuota, pod: Pod, others: Pod[]): void {
  if (spec.scopes ?? spec.scopeSelector) return;
  const refuse = (why: string): KubeError =>
    new KubeError(403, `pods "${pod.metadata.name}" is forbidden: ${why}`);
  for (const [resource, hard] of Object.entries(spec.hard ?? {})) {
    const requested = usageOf(pod, resource);
    if (requested === undefined)
      throw refuse(`failed quota: ${metadata.name}: must specify ${resource}`);
    const used = others.reduce((sum, other) => sum + (usageOf(other, resource) ?? 0), 0);
    if (requested > 0 && used + requested > thousandths(hard))
      throw refuse(`exceeded quota: ${metadata.name}, limited: ${resource}=${hard}`);
  }
}

/** For a controller, which tries again later. Gives the refusal's message, if there was one. */
export function refusalOf(create: () => unknown): string | undefined {
  try {
    create();
    return undefined;
  } catch (error) {
    if (error instanceof KubeError && error.status === 403) return error.message;
    throw error;
  }
}

/** In thousandths. Undefined if a container does not say. */
function usageOf({ spec, status }: Pod, resource: string): number | undefined {
  if (resource === 'count/pods') return thousandths(1);
  if (status?.phase === 'Succeeded' || status?.phase === 'Failed') return 0;
  if (resource === 'pods') return thousandths(1);
  const [, side, name] = COMPUTE.exec(resource) ?? [];
  if (!name) return 0;
  let total = 0;
  for (const { resources: { requests, limits } = {} } of spec.containers as readonly Consumer[]) {
    const amount = (side === 'limits' ? undefined : requests?.[name]) ?? limits?.[name];
    if (amount === undefined) return undefined;
    total += thousandths(amount);
  }
  return total;
}

function thousandths(quantity: string | number): number {
  const [, digits, suffix = ''] = /^(.*\d)(\D*)$/.exec(String(quantity)) ?? [];
  const scale = DECIMAL.includes(suffix)
    ? 1000 ** DECIMAL.indexOf(suffix)
    : 1000 * 1024 ** BINARY.indexOf(suffix);
  return Math.round(Number(digits) * scale);
}
