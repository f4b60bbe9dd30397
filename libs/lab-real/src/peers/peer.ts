import type { Ingress } from '@sluice/kubernetes';
import type { ClusterObject } from '@sluice/lab-rehearsal';
import type { Elbv2Api, World } from '@sluice/lab-world';
import type { ControlPlane } from '../cluster/control-plane';
import type { Defer } from '../cluster/teardown';

/** A real router, in the place of one stand-in. */
export interface Peer {
  readonly name: string;
  /** The name by which a GatewayClass asks for it. */
  readonly gatewayController?: string;
  /** Whether it is the one to carry out this object. */
  serves(object: ClusterObject): boolean;
  /** Its programs, or the sentence that says why it cannot run here. It may install them. */
  find(onInstall?: (message: string) => void): Promise<Programs | string>;
  /** An object as a user of this router would have written it. */
  adapt?(object: ClusterObject): ClusterObject;
  start(context: PeerContext): Promise<Running>;
}

export type Programs = Readonly<Record<string, string>>;

export interface PeerContext {
  readonly plane: ControlPlane;
  readonly world: World;
  readonly objects: readonly ClusterObject[];
  readonly programs: Programs;
  readonly defer: Defer;
}

export interface Running {
  /** The loopback port that takes the requests for a stand-in's listener, if that is this router's. */
  portOf?(listener: string): number | undefined;
  readonly elbv2?: Elbv2Api;
  /** Its last output, for a scenario that it fails to serve. Throws if it has exited. */
  logTail(): string;
}

export async function answersOk(url: string): Promise<boolean> {
  return (await fetch(url, { signal: AbortSignal.timeout(5000) })).ok;
}

export function ingressClassesOf(ingresses: readonly ClusterObject[]): ReadonlySet<string> {
  return new Set(ingresses.flatMap(({ spec }) => (spec as Ingress['spec']).ingressClassName ?? []));
}

let lastPort = 20_000;

/** The namespace is the lab's own, and the kernel gives no port this low to whoever asks for any. */
export function nextPort(): number {
  return ++lastPort;
}
