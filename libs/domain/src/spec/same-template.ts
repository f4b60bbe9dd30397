import type { PodTemplate } from '../events/config';
import { same } from '../support/fingerprint';
import { DEFAULT_GRACE_SECONDS } from './pod-defaults';

type Fields = Readonly<Record<string, unknown>>;

const PROBE = { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };
const FILES = { defaultMode: 0o644 };
const CONTAINER = {
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
};

/** What the API server fills in, by the name of the field that holds it. */
const DEFAULTS = new Map<string, Fields>(
  Object.entries({
    spec: {
      dnsPolicy: 'ClusterFirst',
      restartPolicy: 'Always',
      schedulerName: 'default-scheduler',
      terminationGracePeriodSeconds: DEFAULT_GRACE_SECONDS,
      volumeMode: 'Filesystem',
    },
    containers: CONTAINER,
    initContainers: CONTAINER,
    ports: { protocol: 'TCP' },
    livenessProbe: PROBE,
    readinessProbe: PROBE,
    startupProbe: PROBE,
    httpGet: { scheme: 'HTTP', path: '/' },
    grpc: { service: '' },
    env: { value: '' },
    fieldRef: { apiVersion: 'v1' },
    resourceFieldRef: { divisor: '0' },
    secret: FILES,
    configMap: FILES,
    downwardAPI: FILES,
    projected: FILES,
    serviceAccountToken: { expirationSeconds: 3600 },
    hostPath: { type: '' },
    volumeMounts: { readOnly: false },
  }),
);

const known = new WeakMap<PodTemplate, unknown>();

/**
 * Whether two templates make the same pods. One that has been through the API server, as in a
 * ReplicaSet that is adopted or that `undo` copies, has defaults in it that its manifest lacks.
 * A default that is missing here costs a needless release, and nothing worse.
 */
export function sameTemplate(left: PodTemplate, right: PodTemplate): boolean {
  return same(essenceOf(left), essenceOf(right));
}

function essenceOf(template: PodTemplate): unknown {
  if (!known.has(template)) known.set(template, plain(template, ''));
  return known.get(template);
}

function plain(value: unknown, key: string): unknown {
  if (typeof value !== 'object' || value === null) return value ?? undefined;
  if (Array.isArray(value)) return value.length ? value.map((item) => plain(item, key)) : undefined;
  const defaults = defaultsOf(value as Fields, key);
  const fields = Object.entries(value)
    .filter(([name, inner]) => !Object.hasOwn(defaults, name) || defaults[name] !== inner)
    .map(
      ([name, inner]) =>
        [
          name,
          ['limits', 'requests'].includes(key) ? amountIn(inner) : plain(inner, name),
        ] as const,
    )
    .filter(([, inner]) => inner !== undefined);
  // An empty selector selects everything, and an absent one nothing.
  const isVoid = fields.length === 0 && !/^(label|namespace)Selector$/.test(key);
  return isVoid ? undefined : Object.fromEntries(fields);
}

function defaultsOf({ image, serviceAccountName }: Fields, key: string): Fields {
  const defaults = DEFAULTS.get(key) ?? {};
  if (key === 'spec') return { ...defaults, serviceAccount: serviceAccountName };
  if (defaults !== CONTAINER) return defaults;
  const isPinned = /(@|:(?!latest$)[^/]+$)/.test(String(image));
  return { ...defaults, imagePullPolicy: isPinned ? 'IfNotPresent' : 'Always' };
}

/** A quantity as a number, since 0.5 comes back as 500m, and 1024Mi as 1Gi. */
export function amountIn(quantity: unknown): unknown {
  const [, digits, prefix = '', binary] = /^([\d.]+)([mkKMGTP])?(i)?$/.exec(String(quantity)) ?? [];
  const power = prefix === 'm' ? -1 : ' KMGTP'.indexOf(prefix.toUpperCase() || ' ');
  return digits ? (Number(digits) * (binary ? 1024 : 1000) ** power).toPrecision(12) : quantity;
}
