import type { Pod } from '@sluice/kubernetes';
import { lagged } from '../../support/clock';
import { holds, isTerminating, selects } from '../../support/objects';
import { endpointsOf, serviceOf } from '../endpoints';
import { withConditions } from '../kubelet';
import { reconciler, type Surroundings } from '../surroundings';
import { INSTANCE_ID, type TargetGroup } from './target-group';

const GATE_PREFIX = 'target-health.elbv2.k8s.aws/';
const NODE_PORT = 30080;

interface Binding {
  readonly group: TargetGroup;
  readonly send: (targets: ReadonlyMap<string, number>) => void;
  sent: string;
}

function portOf(pod: Pod | undefined, targetPort: number | string): number {
  if (typeof targetPort === 'number') return targetPort;
  const ports = pod?.spec.containers.flatMap(
    (container) => (container.ports ?? []) as { name?: string; containerPort: number }[],
  );
  return ports?.find(({ name }) => name === targetPort)?.containerPort ?? 0;
}

/** The load balancer controller's second half: TargetGroupBindings, targets and readiness gates. */
export class Bindings {
  private readonly bindings = new Map<string, Binding>();
  private readonly writeObject: (name: string) => void;
  /** Passes those of a pod's gates that have been earned. */
  readonly updateGates: (pod: string) => void;

  constructor(private readonly world: Surroundings) {
    this.writeObject = reconciler(world, (name) => this.write(name));
    this.updateGates = reconciler(world, (name) => this.passGates(name));
    world.mirror.on('TargetGroupBinding', (_now, _before, name) => {
      const binding = this.bindings.get(name);
      if (binding) this.resolve(binding);
      this.writeObject(name);
    });
    world.mirror.on('EndpointSlice', (now, before) => {
      const service = serviceOf(now ?? before);
      for (const binding of this.bindings.values()) {
        if (binding.group.plan.service === service) this.resolve(binding);
      }
    });
    world.mirror.on('Pod', (now, before, name) => {
      if (!now?.spec.readinessGates) return;
      this.updateGates(name);
      // A gated pod is registered while it is not Ready, and no EndpointSlice shows this change.
      if (before && holds(now, 'ContainersReady') === holds(before, 'ContainersReady')) return;
      for (const binding of this.bindings.values()) this.resolve(binding);
    });
  }

  bind(group: TargetGroup): void {
    const { world } = this;
    if (this.bindings.has(group.plan.name)) return;
    const send = lagged<ReadonlyMap<string, number>>(
      world.clock,
      () => world.settings.targetLag,
      (targets) => group.setTargets(targets),
    );
    this.bindings.set(group.plan.name, { group, send, sent: '' });
    this.writeObject(group.plan.name);
  }

  unbind(group: TargetGroup): void {
    this.bindings.delete(group.plan.name);
    this.writeObject(group.plan.name);
    for (const pod of this.world.mirror.all('Pod')) this.updateGates(pod.metadata.name);
  }

  private resolve(binding: Binding): void {
    const { mirror } = this.world;
    const { service, targetType, targetPort } = binding.group.plan;
    const targets = new Map<string, number>();
    if (targetType === 'instance') targets.set(INSTANCE_ID, NODE_PORT);
    else {
      for (const { address, pod: name, ready } of endpointsOf(mirror, service)) {
        const pod = mirror.get('Pod', name);
        if (ready || (pod && holds(pod, 'ContainersReady') && !isTerminating(pod))) {
          targets.set(address, portOf(pod, targetPort));
        }
      }
    }
    const summary = [...targets.keys()].join();
    if (summary === binding.sent) return;
    binding.sent = summary;
    binding.send(targets);
  }

  private write(name: string): Promise<unknown> | undefined {
    const { kube, mirror, namespace } = this.world;
    const plan = this.bindings.get(name)?.group.plan;
    const exists = mirror.get('TargetGroupBinding', name) !== undefined;
    if (!plan) return exists ? kube.delete('TargetGroupBinding', namespace, name) : undefined;
    if (exists) return undefined;
    const metadata = { namespace, name, labels: plan.labels };
    const serviceRef = { name: plan.service, port: plan.port };
    const spec = { serviceRef, targetGroupARN: plan.arn, targetType: plan.targetType };
    return kube.create('TargetGroupBinding', { metadata, spec });
  }

  /** A gate that has passed stays so. One whose binding is gone is let through. */
  private passGates(name: string): Promise<unknown> | undefined {
    const { kube, mirror, namespace, clock } = this.world;
    const pod = mirror.get('Pod', name);
    const earned = pod?.spec.readinessGates?.filter(({ conditionType: type }) => {
      if (!type.startsWith(GATE_PREFIX) || holds(pod, type)) return false;
      const binding = this.bindings.get(type.slice(GATE_PREFIX.length));
      return binding?.group.isHealthy(pod.status?.podIP ?? '') ?? true;
    });
    if (!pod || !earned?.length) return undefined;
    const values = Object.fromEntries(earned.map(({ conditionType }) => [conditionType, true]));
    const patch = {
      metadata: { resourceVersion: pod.metadata.resourceVersion },
      status: { conditions: withConditions(pod, values, clock.now()) },
    };
    return kube.patch('Pod', namespace, name, patch, 'status');
  }
}

/** The gates that the webhook gives a new pod: one for each binding whose Service selects it now. */
export function gatesFor(
  { mirror, settings }: Surroundings,
  { metadata }: Pod,
): { conditionType: string }[] {
  if (!settings.readinessGates) return [];
  return mirror
    .all('TargetGroupBinding')
    .filter(({ spec }) => spec.targetType === 'ip')
    .filter(({ spec }) => selects(mirror.get('Service', spec.serviceRef.name), metadata.labels))
    .map((binding) => ({ conditionType: GATE_PREFIX + binding.metadata.name }));
}
