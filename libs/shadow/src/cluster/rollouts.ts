// A Rollout object, read leniently: one with fields that Sluice does not implement is watched too.
import type { ShadowRelease } from '@sluice/client';
import { fingerprint, type Labels } from '@sluice/domain';
import type { KubeObject } from '@sluice/kubernetes';
import { z } from 'zod';

const maybe = <Shape extends z.ZodType>(shape: Shape): z.ZodCatch<z.ZodOptional<Shape>> =>
  shape.optional().catch(undefined);
const text = maybe(z.string());
const labels = z.record(z.string(), z.string());
const anything = z.record(z.string(), z.unknown());

const rollout = z.object({
  spec: maybe(
    z.object({
      replicas: maybe(z.number()),
      restartAt: text,
      selector: maybe(
        z.object({ matchLabels: labels.refine((all) => Object.keys(all).length > 0) }),
      ),
      template: maybe(
        z.looseObject({
          spec: z.looseObject({ containers: z.array(z.looseObject({ image: z.string() })).min(1) }),
        }),
      ),
      strategy: maybe(
        z.object({
          blueGreen: maybe(z.object({ activeService: text, previewService: text })),
          canary: maybe(
            z.object({
              stableService: text,
              canaryService: text,
              pingPong: maybe(z.object({ pingService: text, pongService: text })),
              trafficRouting: maybe(anything),
            }),
          ),
        }),
      ),
    }),
  ),
  status: maybe(
    z.object({
      observedGeneration: text,
      currentPodHash: text,
      stableRS: text,
      abort: maybe(z.boolean()),
    }),
  ),
});

const GATEWAY_API = 'argoproj-labs/gatewayAPI';
const READABLE = ['alb', 'nginx', 'istio', GATEWAY_API];
/** The plugin's keys for the kinds of route that are not watched. */
const UNWATCHED_ROUTES = /^(tcp|tls)Route/;
const NO_ROUTERS = ['managedRoutes', 'maxTrafficWeight', 'plugins'];

export interface RolloutFact {
  readonly name: string;
  readonly selector: Labels | undefined;
  readonly services: readonly string[];
  /** Changes with each release. The status follows only after Argo has acted on a new template. */
  readonly template: string;
  readonly revision: string;
  /** The status has caught up with the spec. */
  readonly isObserved: boolean;
  readonly images: readonly string[];
  readonly outcome: Exclude<ShadowRelease['outcome'], 'superseded'>;
  readonly hasStable: boolean;
  readonly isScaledToZero: boolean;
  /** Pods from before this are evicted by the controller itself. */
  readonly restartAt: number;
  readonly unreadableRouters: readonly string[];
}

export function readRollout(object: KubeObject): RolloutFact {
  const { spec = {}, status = {} } = rollout.parse(object);
  const { blueGreen, canary } = spec.strategy ?? {};
  const { trafficRouting: routing = {}, pingPong, stableService, canaryService } = canary ?? {};
  const plugins = anything.safeParse(routing['plugins']).data ?? {};
  const routers = [
    ...Object.keys(routing).filter((key) => !NO_ROUTERS.includes(key)),
    ...Object.keys(plugins),
    ...Object.keys(anything.safeParse(plugins[GATEWAY_API]).data ?? {})
      .filter((key) => UNWATCHED_ROUTES.test(key))
      .map((key) => `${GATEWAY_API}'s ${key}`),
  ];
  const { currentPodHash: revision = '', stableRS, abort } = status;
  return {
    name: object.metadata.name,
    selector: spec.selector?.matchLabels,
    services: Object.values({ ...blueGreen, ...pingPong, stableService, canaryService }).flatMap(
      (name) => name || [],
    ),
    template: spec.template ? fingerprint(withoutBlanks(spec.template) ?? {}) : revision,
    revision,
    isObserved: status.observedGeneration === String(object.metadata.generation),
    images: spec.template?.spec.containers.map(({ image }) => image) ?? [],
    outcome: stableRS && stableRS === revision ? 'promoted' : abort ? 'aborted' : 'running',
    hasStable: Boolean(stableRS),
    isScaledToZero: spec.replicas === 0,
    restartAt: Date.parse(spec.restartAt ?? '') || 0,
    unreadableRouters: routers.filter((router) => !READABLE.includes(router)),
  };
}

/** A Go client that writes the object back adds such as `resources: {}`, and that is no release. */
function withoutBlanks(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value ?? undefined;
  const fields = Object.entries(value)
    .map(([key, field]) => [key, withoutBlanks(field)] as const)
    .filter(([, field]) => field !== undefined);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}
