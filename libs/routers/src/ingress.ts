// What the routers that work on Ingresses share.
import {
  EDIT,
  everywhere,
  WATCH,
  whereListed,
  type Ingress,
  type IngressPath,
} from '@sluice/kubernetes';

export const INGRESS_PERMISSIONS = [
  everywhere('Ingress', WATCH, 'notice changes to routes'),
  whereListed('Ingress', [...EDIT, 'create'], 'shift traffic on an ALB or nginx'),
];

export interface Place {
  readonly host?: string | undefined;
  readonly path: IngressPath;
}

/** Every path of an Ingress. The default backend comes last, as `fallback`. */
export function pathsOf(
  { rules = [], defaultBackend }: Ingress['spec'],
  fallback?: Omit<IngressPath, 'backend'>,
): Place[] {
  const places = rules.flatMap(({ host, http }) =>
    (http?.paths ?? []).map((path) => ({ host, path })),
  );
  return defaultBackend ? [...places, { path: { ...fallback, backend: defaultBackend } }] : places;
}
