import type { ClusterObject } from '@sluice/lab-rehearsal';
import { albController } from './alb-controller';
import { ingressNginx } from './ingress-nginx';
import { istio } from './istio';
import type { Peer } from './peer';
import type { Cast } from './peer-stage';
import { traefik } from './traefik';

const PEERS: readonly Peer[] = [traefik, albController, istio, ingressNginx];

/** The real routers for these objects, and a line on each that is missing. */
export async function castFor(
  objects: readonly ClusterObject[],
  onInstall?: (message: string) => void,
): Promise<{ cast: Cast[]; missing: string[] }> {
  const [cast, missing]: [Cast[], string[]] = [[], []];
  for (const peer of PEERS.filter(({ serves }) => objects.some(serves))) {
    const programs = await peer.find(onInstall);
    if (typeof programs !== 'string') cast.push({ peer, programs });
    else missing.push(`a stand-in for ${peer.name}: ${programs}`);
  }
  return { cast, missing };
}
