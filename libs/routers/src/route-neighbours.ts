import type { Backend } from '@sluice/domain';
import {
  type Ingress,
  type KubeClient,
  type Needs,
  Neighbours,
  type TargetGroupBinding,
} from '@sluice/kubernetes';
import { BINDING_KINDS } from './bindings';

/** The kinds that every pass needs all of, since any of them may lead to its pods. */
export class RouteNeighbours {
  private readonly ofIngress: Neighbours<'Ingress'>;
  private readonly ofBindings: readonly Neighbours<(typeof BINDING_KINDS)[number]>[];

  constructor(kube: KubeClient) {
    this.ofIngress = new Neighbours(kube, 'Ingress');
    this.ofBindings = BINDING_KINDS.map((kind) => new Neighbours(kube, kind));
  }

  watch(): () => void {
    const stops = [this.ofIngress, ...this.ofBindings].map((each) => each.watch());
    return () => stops.forEach((stop) => stop());
  }

  ingresses(namespace: string, needs: Needs<Ingress>): Promise<readonly Ingress[]> {
    return this.ofIngress.list(namespace, () => needs);
  }

  /** All of a namespace. Those of `services` are read from the API server. */
  async bindings(namespace: string, services: readonly Backend[]): Promise<TargetGroupBinding[]> {
    const isNeeded = ({ spec }: TargetGroupBinding): boolean =>
      services.includes(spec.serviceRef.name);
    const lists = this.ofBindings.map((each) => each.list(namespace, () => ({ isNeeded })));
    return (await Promise.all(lists)).flat();
  }
}
