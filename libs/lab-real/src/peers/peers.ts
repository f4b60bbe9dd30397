import type { ClusterObject } from '@sluice/lab-rehearsal';
import { albController } from './alb-controller';
import { ingressNginx } from './ingress-nginx';
import { istio } from './istio';
import type { Peer } from './peer';
import type { InstalledPeer } from './peer-stage';
import { traefik } from './traefik';

const PEERS: readonly Peer[] = [traefik, albController, istio, ingressNginx];

/** The real routers for these objects, and a line on each that is missing. */
export async function findPeers(
  objects: readonly ClusterObject[],
  onInstall?: (message: string) => void,
): Promise<{ installed: InstalledPeer[]; missing: string[] }> {
  const [installed, missing]: [InstalledPeer[], string[]] = [[], []];
  for (const peer of PEERS.filter(({ serves }) => objects.some(serves))) {
    const programs = await peer.find(onInstall);
    if (typeof programs !== 'string') installed.push({ peer, programs });
    else missing.push(`a stand-in for ${peer.name}: ${programs}`);
  }
  return { installed, missing };
}
