import { readFileSync } from 'node:fs';
import { type KindName, KINDS } from '@sluice/kubernetes';
import { parseAllDocuments } from 'yaml';
import { packageFile } from './sluice-server';

export interface Definition {
  readonly [field: string]: unknown;
  readonly spec: {
    readonly [field: string]: unknown;
    readonly group: string;
    readonly names: { readonly kind: string; readonly plural: string };
    readonly versions: readonly { readonly name: string }[];
  };
}

const ISTIO = ['v1', 'v1beta1', 'v1alpha3'];
const GATEWAY_API = ['v1', 'v1beta1'];

/** The versions in which people write each custom kind. All have a status subresource. */
const SERVED = {
  TargetGroupBinding: ['v1beta1'],
  VirtualService: ISTIO,
  DestinationRule: ISTIO,
  HTTPRoute: GATEWAY_API,
  Gateway: GATEWAY_API,
  GatewayClass: GATEWAY_API,
} satisfies Partial<Record<KindName, readonly string[]>>;

export type CustomKind = keyof typeof SERVED;

export const CUSTOM_KINDS = Object.keys(SERVED) as CustomKind[];

/** A stand-in for the kind's real definition: it keeps any field, and checks and defaults none. */
export function definitionOf(kind: CustomKind): Definition {
  const { apiVersion, plural, namespaced } = KINDS[kind];
  const [group = '', stored] = apiVersion.split('/');
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      // The API server demands this of a group under k8s.io.
      annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in for tests' },
    },
    spec: {
      group,
      names: { kind, plural },
      scope: namespaced ? 'Namespaced' : 'Cluster',
      versions: SERVED[kind].map((name) => ({
        name,
        served: true,
        storage: name === stored,
        subresources: { status: {} },
        schema: {
          openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
        },
      })),
    },
  };
}

/** The Rollout kinds, as a user with no Argo installs them. */
export function shippedDefinitions(): Definition[] {
  const text = readFileSync(packageFile('deploy/helm/sluice/files/crds.yaml'), 'utf8');
  return parseAllDocuments(text).map((document) => document.toJS() as Definition);
}

/** Where the API server lists a kind, once it serves it. */
export const listPathOf = ({ spec }: Definition): string =>
  `/apis/${spec.group}/${spec.versions[0]?.name}/${spec.names.plural}`;
