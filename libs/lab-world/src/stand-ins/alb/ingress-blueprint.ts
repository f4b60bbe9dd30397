import type { RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Ingress } from '@sluice/kubernetes';
import { isObject, memoized } from '../../support/json';
import { annotation, entriesOf, pathMatch, type IngressEntry } from '../ingress';
import { headerTest, otherCondition } from '../matches';
import type { Mirror } from '../mirror';
import type { HeaderTest } from '../router';
import {
  DEFAULT_DEREGISTRATION_MS,
  forwardTo,
  listenerName,
  placeConditions,
  prefixPatterns,
  type AlbListener,
  type AlbRoute,
  type Blueprint,
  type GroupOwner,
} from './blueprint';

type Action = Pick<AlbRoute, 'legs' | 'stickyMs' | 'renews' | 'status'>;

const MAX_VALUES_PER_CONDITION = 3;
const MAX_VALUES_PER_RULE = 5;
const UNAVAILABLE: Action = { legs: [], status: 503 };

/** Go's decoder takes a key in any case. */
function field(value: unknown, name: string): unknown {
  if (!isObject(value)) return undefined;
  if (name in value) return value[name];
  const wanted = name.toLowerCase();
  return Object.entries(value).find(([key]) => key.toLowerCase() === wanted)?.[1];
}

const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

function jsonAnnotation(ingress: Ingress, name: string): unknown {
  const text = annotation(ingress, name);
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    throw new Error(`the annotation ${name} of Ingress ${ingress.metadata.name} is not JSON`);
  }
}

/** The load balancer that an Ingress belongs to. */
export const balancerOf = memoized(
  (ingress: Ingress): string => annotation(ingress, 'group.name') ?? ingress.metadata.name,
);

/** Throws if any member is broken: then nothing of the group is deployed. */
export function ingressBlueprint(balancer: string, members: Ingress[], mirror: Mirror): Blueprint {
  const order = (ingress: Ingress): number => Number(annotation(ingress, 'group.order') ?? 0);
  const redirects = members.some((ingress) => annotation(ingress, 'ssl-redirect'));
  const listeners = new Map<number, AlbListener>();
  members.sort((a, b) => order(a) - order(b) || (a.metadata.name < b.metadata.name ? -1 : 1));
  for (const ingress of members) {
    const owner = ownerOf(ingress);
    const routes = entriesOf(ingress).map((place) => routeOf(ingress, place, owner, mirror));
    for (const { port, protocol } of listenPorts(ingress)) {
      const own = redirects && protocol === 'HTTP' ? [] : routes;
      const all = [...(listeners.get(port)?.routes ?? []), ...own];
      all.sort((a, b) => Number(a.conditions.length === 0) - Number(b.conditions.length === 0));
      listeners.set(port, { name: listenerName(balancer, port), port, protocol, routes: all });
    }
  }
  return { listeners: [...listeners.values()] };
}

function listenPorts(ingress: Ingress): Pick<AlbListener, 'port' | 'protocol'>[] {
  const byDefault = annotation(ingress, 'certificate-arn') ? { HTTPS: 443 } : { HTTP: 80 };
  return listOf(jsonAnnotation(ingress, 'listen-ports') ?? [byDefault]).flatMap((ports) =>
    (['HTTP', 'HTTPS'] as const).flatMap((protocol) => {
      const port = field(ports, protocol);
      return typeof port === 'number' ? [{ port, protocol }] : [];
    }),
  );
}

function ownerOf(ingress: Ingress): GroupOwner {
  const { namespace = '', name } = ingress.metadata;
  const group = annotation(ingress, 'group.name');
  const attributes = annotation(ingress, 'target-group-attributes') ?? '';
  const delay = /deregistration_delay\.timeout_seconds=(\d+)/.exec(attributes)?.[1];
  return {
    id: `${group ?? ''} ${namespace}/${name}`,
    ingress: `${namespace}/${name}`,
    targetType: annotation(ingress, 'target-type') === 'ip' ? 'ip' : 'instance',
    deregistrationMs: delay ? Number(delay) * 1000 : DEFAULT_DEREGISTRATION_MS,
    labels: group
      ? { 'ingress.k8s.aws/stack': group }
      : { 'ingress.k8s.aws/stack-namespace': namespace, 'ingress.k8s.aws/stack-name': name },
  };
}

function routeOf(
  ingress: Ingress,
  place: IngressEntry,
  owner: GroupOwner,
  mirror: Mirror,
): AlbRoute {
  const { host, path, backend } = place;
  const extra = listOf(jsonAnnotation(ingress, `conditions.${backend.name}`)).map(conditionOf);
  const paths = path.pathType === 'Prefix' ? prefixPatterns(path.path ?? '/') : [path.path ?? '/*'];
  const values = extra.reduce((sum, { count }) => sum + count, paths.length + Number(host !== '*'));
  if (values > MAX_VALUES_PER_RULE) throw new Error(`the rule ${backend.name} has too many values`);
  const isDefault = path.backend === ingress.spec.defaultBackend;
  const port = backend.port?.number ?? backend.port?.name;
  const action =
    port === 'use-annotation'
      ? jsonAnnotation(ingress, `actions.${backend.name}`)
      : forwardOf({ serviceName: backend.name, servicePort: port });
  return {
    source: `Ingress/${ingress.metadata.name}`,
    host,
    path: pathMatch(path, 'wildcard'),
    headers: extra.flatMap(({ tests }) => tests),
    conditions: isDefault
      ? []
      : [...placeConditions(host, paths), ...extra.map(({ shown }) => shown)],
    ...actionOf(action, owner, mirror),
  };
}

const forwardOf = (target: object): object => ({
  type: 'forward',
  forwardConfig: { targetGroups: [target] },
});

function conditionOf(condition: unknown): {
  tests: HeaderTest[];
  shown: RuleCondition;
  count: number;
} {
  const Field = String(field(condition, 'field'));
  if (Field !== 'http-header') {
    // More hosts or paths only widen a rule.
    const widens = Field === 'host-header' || Field === 'path-pattern';
    return { tests: widens ? [] : [otherCondition(Field)], shown: { Field }, count: 1 };
  }
  const config = field(condition, 'httpHeaderConfig');
  const HttpHeaderName = String(field(config, 'httpHeaderName'));
  const Values = listOf(field(config, 'values')).map(String);
  const RegexValues = listOf(field(config, 'regexValues')).map(String);
  const count = Values.length + RegexValues.length;
  const [first, ...rest] = [
    ...Values.map((value) => headerTest(HttpHeaderName, 'wildcard', value)),
    ...RegexValues.map((value) => headerTest(HttpHeaderName, 'regex', value)),
  ];
  if (!first || count > MAX_VALUES_PER_CONDITION || (Values.length > 0 && RegexValues.length > 0)) {
    throw new Error(`the condition on ${HttpHeaderName} needs 1 to 3 values of one kind`);
  }
  const pattern = new RegExp([first, ...rest].map((test) => test.pattern.source).join('|'), 'i');
  const HttpHeaderConfig = {
    HttpHeaderName,
    ...(Values.length > 0 ? { Values } : { RegexValues }),
  };
  return { tests: [{ ...first, pattern }], shown: { Field, HttpHeaderConfig }, count };
}

function actionOf(action: unknown, owner: GroupOwner, mirror: Mirror): Action {
  if (action === undefined) return UNAVAILABLE;
  const type = field(action, 'type');
  if (type === 'redirect') return { legs: [], status: 301 };
  if (type === 'fixed-response') {
    return { legs: [], status: Number(field(field(action, 'fixedResponseConfig'), 'statusCode')) };
  }
  if (type !== 'forward') throw new Error(`${String(type)} is not a type of action`);
  const config = field(action, 'forwardConfig');
  const entries = listOf(field(config, 'targetGroups'));
  const backends = entries.map((target) => {
    const service = field(target, 'serviceName');
    const port = String(field(target, 'servicePort'));
    const weight = field(target, 'weight') ?? (entries.length === 1 ? 1 : undefined);
    if (typeof service !== 'string') throw new Error('only target groups of Services exist here');
    if (typeof weight !== 'number') throw new Error(`the weight of ${service} is not a number`);
    return { service, port: /^\d+$/.test(port) ? Number(port) : port, weight };
  });
  const [first, second] = backends;
  if (!first) throw new Error('a forward action names no target group');
  if (!second && !mirror.get('Service', first.service)) return UNAVAILABLE;
  const sticky = field(config, 'targetGroupStickinessConfig');
  const seconds = field(sticky, 'enabled') === true ? Number(field(sticky, 'durationSeconds')) : 0;
  return {
    legs: forwardTo(backends, owner, (name) => mirror.get('Service', name)),
    stickyMs: seconds * 1000 || undefined,
    renews: true,
  };
}
