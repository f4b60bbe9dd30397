import { formatNamespace, type Place, placeOfStream, same } from '@sluice/domain';
import { crc32 } from 'node:zlib';

/** So many workers serve each namespace, so that the death or stall of any one leaves no gap. */
export const WORKERS_PER_NAMESPACE = 2;

/** The namespaces that a watch is to cover. */
export interface NamespaceScope {
  has(place: Place): boolean;
  /** Unless it has grown, it has only lost namespaces. Returns the function that stops listening. */
  onChange(listener: (hasGrown: boolean) => void): () => void;
}

/**
 * The namespaces that one worker watches and serves. Each goes to the two workers that score highest for it
 * (rendezvous hashing), so a worker that comes or goes moves only its own. Safety never rests on this:
 * workers may disagree about who is running, and any of them may run any pass.
 */
export class Shard implements NamespaceScope {
  private readonly own: number;
  /** Empty while there are so few that each serves everything. */
  private peers: readonly number[] = [];
  private readonly listeners = new Set<(hasGrown: boolean) => void>();

  constructor(id = '') {
    this.own = crc32(id);
  }

  get isWhole(): boolean {
    return this.peers.length === 0;
  }

  /** The part of all namespaces that it has, from 0 to 1. */
  get fleetShare(): number {
    return this.isWhole ? 1 : WORKERS_PER_NAMESPACE / (this.peers.length + 1);
  }

  /** The ids of the other workers that are running, in any fixed order. */
  setPeers(ids: readonly string[]): void {
    const peers = ids.length < WORKERS_PER_NAMESPACE ? [] : ids.map((id) => crc32(id));
    if (same(peers, this.peers)) return;
    const hasGrown = this.peers.some((peer) => !peers.includes(peer));
    this.peers = peers;
    for (const listener of [...this.listeners]) listener(hasGrown);
  }

  has(place: Place): boolean {
    if (this.isWhole) return true;
    const key = crc32(formatNamespace(place));
    const own = scoreOf(key, this.own);
    return this.peers.filter((peer) => scoreOf(key, peer) > own).length < WORKERS_PER_NAMESPACE;
  }

  /** A stream of no namespace, such as a train's, is every worker's. */
  hasStream(stream: string): boolean {
    const place = placeOfStream(stream);
    return !place || this.has(place);
  }

  onChange(listener: (hasGrown: boolean) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

/** A CRC is linear, so without the multiplication some workers would never share a namespace. */
function scoreOf(namespace: number, worker: number): number {
  const mixed = Math.imul(namespace ^ worker, 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b);
}
