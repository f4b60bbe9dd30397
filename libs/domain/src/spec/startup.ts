import type { Container, PodTemplate } from '../events/config';

const BEYOND_PROBES_MS = 60_000;

interface Probe {
  readonly initialDelaySeconds?: number;
  readonly periodSeconds?: number;
  readonly failureThreshold?: number;
}

/** How long a pod's containers may take to become ready before they count as failed. */
export function startupMs(template: PodTemplate | undefined): number {
  return (
    BEYOND_PROBES_MS + 1000 * Math.max(0, ...(template?.spec.containers.map(probeSeconds) ?? []))
  );
}

function probeSeconds(container: Container): number {
  const { startupProbe, readinessProbe } = container as Record<string, Probe | undefined>;
  const { initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3 } = startupProbe ?? {};
  const starting = startupProbe ? initialDelaySeconds + periodSeconds * failureThreshold : 0;
  // Probes go to Kubernetes unread, so they may hold anything.
  return Math.max(starting, readinessProbe?.initialDelaySeconds ?? 0) || 0;
}
