import type { RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Labels } from '@sluice/domain';
import type { Service } from '@sluice/kubernetes';
import { shortHash } from '../../support/random';
import type { Leg, Listener, Route } from '../router';

export const ARN_PREFIX = 'arn:aws:elasticloadbalancing:us-east-1:000000000000';

/** One load balancer as the controller wants it, built from what it read at one moment. */
export interface Blueprint {
  readonly listeners: readonly AlbListener[];
}

export interface AlbListener extends Listener {
  readonly port: number;
  readonly protocol: 'HTTP' | 'HTTPS';
  readonly routes: readonly AlbRoute[];
}

export interface AlbRoute extends Route {
  readonly legs: readonly AlbLeg[];
  /** As the ELBv2 API shows them. The listener's default rule has none. */
  readonly conditions: readonly RuleCondition[];
  /** Of a rule that has been deployed. */
  readonly priority?: number | undefined;
}

/** `pool` is the ARN of the target group. */
export interface AlbLeg extends Leg {
  readonly group: GroupPlan;
}

export interface GroupPlan {
  readonly arn: string;
  /** Also the name of its TargetGroupBinding. */
  readonly name: string;
  readonly service: string;
  readonly port: number | string;
  readonly targetType: 'ip' | 'instance';
  readonly targetPort: number | string;
  readonly deregistrationMs: number;
  readonly labels: Labels;
  /** The `namespace/name` of the Ingress that asked for it, if one did. */
  readonly ingress?: string;
}

/** Who asks for a target group. Each owner gets its own, even for the same Service and port. */
export interface GroupOwner {
  readonly id: string;
  readonly targetType: 'ip' | 'instance';
  readonly deregistrationMs: number;
  readonly labels: Labels;
  readonly ingress?: string;
}

export const DEFAULT_DEREGISTRATION_MS = 300_000;
const MAX_GROUPS_PER_ACTION = 5;
const MAX_WEIGHT = 999;

export const abbreviated = (name: string): string => name.replace(/[^a-z0-9]/gi, '').slice(0, 8);

export const listenerName = (balancer: string, port: number): string =>
  `ALB ${balancer}, port ${port}`;

interface Backend {
  readonly service: string;
  readonly port: number | string;
  readonly weight: number;
}

/** The legs of a forward action. Throws where the controller or AWS would refuse it. */
export function forwardTo(
  backends: readonly Backend[],
  owner: GroupOwner,
  find: (name: string) => Service | undefined,
): AlbLeg[] {
  if (backends.length > MAX_GROUPS_PER_ACTION) throw new Error('too many target groups');
  const legs = backends.map(({ service: name, port, weight }) => {
    const service = find(name);
    if (!service) throw new Error(`there is no Service ${name}`);
    if (!Number.isInteger(weight) || weight < 0 || weight > MAX_WEIGHT) {
      throw new Error(`the weight of ${name} is not a whole number from 0 to ${MAX_WEIGHT}`);
    }
    const group = planGroup(owner, service, port);
    return { lane: { service: name }, weight, pool: group.arn, group };
  });
  if (new Set(legs.map((leg) => leg.pool)).size < legs.length) {
    throw new Error('an action names a target group twice');
  }
  return legs;
}

function planGroup(
  owner: GroupOwner,
  { metadata, spec }: Service,
  port: number | string,
): GroupPlan {
  const { id, ...settings } = owner;
  const found = spec.ports?.find((each) => each.port === port || each.name === port);
  if (!found) throw new Error(`Service ${metadata.name} has no port ${port}`);
  if (owner.targetType === 'instance' && spec.type !== 'NodePort' && spec.type !== 'LoadBalancer') {
    throw new Error(`instance targets need Service ${metadata.name} to have a node port`);
  }
  const targetPort = found.targetPort ?? found.port;
  const hash = shortHash(`${id} ${metadata.uid} ${port} ${targetPort} ${owner.targetType}`);
  const name = `k8s-${abbreviated(metadata.namespace ?? '')}-${abbreviated(metadata.name)}-${hash}`;
  const arn = `${ARN_PREFIX}:targetgroup/${name}/${hash}`;
  return { ...settings, arn, name, service: metadata.name, port, targetPort };
}

/** What the controller tags a target group with. */
export function tagsOf({ ingress, service, port, labels }: GroupPlan): Labels {
  const cluster = { 'elbv2.k8s.aws/cluster': 'lab' };
  if (!ingress) return cluster;
  return {
    ...cluster,
    'ingress.k8s.aws/stack': labels['ingress.k8s.aws/stack'] ?? ingress,
    'ingress.k8s.aws/resource': `${ingress}-${service}:${port}`,
  };
}

export function placeConditions(host: string, paths: readonly string[]): RuleCondition[] {
  const path = { Field: 'path-pattern', PathPatternConfig: { Values: [...paths] } };
  return host === '*'
    ? [path]
    : [{ Field: 'host-header', HostHeaderConfig: { Values: [host] } }, path];
}

export const prefixPatterns = (prefix: string): string[] => {
  const stem = prefix.replace(/\/$/, '');
  return stem ? [stem, `${stem}/*`] : ['/*'];
};
