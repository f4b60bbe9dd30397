import { fingerprint, same } from '@sluice/domain';
import { type KubeObject } from '@sluice/kubernetes';
import { z } from 'zod';
import { type Destination, servicesNamed } from '../references';

export interface Target {
  readonly serviceName?: string | undefined;
  readonly weight: number;
  /** The entry as it was written, so that one which is not Sluice's can be put back. */
  readonly entry: object;
}

export interface Forward {
  readonly targets: readonly Target[];
  readonly stickySeconds: number;
}

function lowered(value: object): object {
  return Object.fromEntries(
    Object.entries(value).map(([key, field]: [string, unknown]) => [key.toLowerCase(), field]),
  );
}

/** The load balancer controller reads keys in any case. */
function inAnyCase<Shape extends z.ZodType>(shape: Shape): z.ZodType<z.output<Shape>> {
  return z.looseObject({}).transform<unknown>(lowered).pipe(shape);
}

const target = inAnyCase(
  z.object({ servicename: z.string().nullish(), weight: z.int().min(0).nullish() }),
);

const action = inAnyCase(
  z.object({
    type: z.literal('forward'),
    targetgrouparn: z.string().nullish(),
    forwardconfig: inAnyCase(
      z.object({
        targetgroups: z.array(z.looseObject({})),
        targetgroupstickinessconfig: inAnyCase(
          z.object({ enabled: z.boolean().nullish(), durationseconds: z.number().nullish() }),
        ).nullish(),
      }),
    ).nullish(),
  }),
);

/** Undefined for an action that is missing, broken, or does not forward. */
export function parseForward(text: string | undefined): Forward | undefined {
  if (text === undefined) return undefined;
  try {
    const { forwardconfig: config, targetgrouparn } = action.parse(JSON.parse(text));
    const entries =
      config?.targetgroups ?? (targetgrouparn ? [{ targetGroupARN: targetgrouparn }] : []);
    const targets = entries.map((entry) => {
      const { servicename, weight } = target.parse(entry);
      return { serviceName: servicename ?? undefined, weight: weight ?? 1, entry };
    });
    const sticky = config?.targetgroupstickinessconfig;
    return { targets, stickySeconds: sticky?.enabled ? (sticky.durationseconds ?? 0) : 0 };
  } catch {
    return undefined;
  }
}

/** Spelt as Argo does. If `found` says the same in another spelling or order, it is kept. */
export function formatForward({ targets, stickySeconds }: Forward, found?: string): string {
  const TargetGroups = targets.map(({ entry, weight }) => {
    const fields = Object.entries(entry).filter(([key]) => key.toLowerCase() !== 'weight');
    return { ...Object.fromEntries(fields), Weight: weight };
  });
  const stickiness = stickySeconds > 0 && {
    TargetGroupStickinessConfig: { Enabled: true, DurationSeconds: stickySeconds },
  };
  const text = JSON.stringify({ Type: 'forward', ForwardConfig: { TargetGroups, ...stickiness } });
  return found && parseForward(found) && same(meaningOf(found), meaningOf(text)) ? found : text;
}

function meaningOf(action: string): unknown {
  return JSON.parse(action, (_key, value: unknown) => {
    if (Array.isArray(value)) return value.map((each: unknown) => fingerprint([each])).sort();
    return typeof value === 'object' && value ? lowered(value) : value;
  });
}

/** The Services in all of an Ingress's actions. */
export function forwardedTo({ metadata }: KubeObject): Destination[] {
  const targets = Object.entries(metadata.annotations ?? {})
    .filter(([key]) => key.includes('/actions.'))
    .flatMap(([, action]) => parseForward(action)?.targets ?? []);
  return servicesNamed(targets.map(({ serviceName }) => serviceName));
}
