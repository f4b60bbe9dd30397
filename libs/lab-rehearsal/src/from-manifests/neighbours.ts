import { KINDS } from '@sluice/kubernetes';
import { isObject } from '@sluice/lab-world';
import { formatFinding, type ManifestDocument } from '@sluice/manifest';
import { z } from 'zod';
import { InvalidScenario } from '../scenario/source';
import { SHAPES, type Kind, type Shape } from './shapes';

const groupOf = (apiVersion: string): string => apiVersion.split('/').at(-2) ?? '';

/** Istio has a Gateway too, Knative a Service, and an Ingress before v1 has other fields. */
function isOfKnownApi({ kind, apiVersion }: ManifestDocument): boolean {
  if (!Object.hasOwn(KINDS, kind)) return true;
  const known = KINDS[kind as keyof typeof KINDS].apiVersion;
  return kind === 'Ingress' ? apiVersion === known : groupOf(apiVersion) === groupOf(known);
}

/** A copy in which a null is an absent field, as the API server takes it. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNulls);
  if (!isObject(value)) return value;
  const entries = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(entries.map(([key, field]) => [key, withoutNulls(field)]));
}

/** The objects that go into a Rollout's namespace with it. Each is a copy, which may be edited. */
export class Neighbours {
  private readonly copies = new Map<ManifestDocument, unknown>();
  private readonly places = new Map<unknown, ManifestDocument>();
  private readonly dropped = new Set<ManifestDocument | undefined>();

  constructor(
    readonly documents: readonly ManifestDocument[],
    /** The whole input, for what a Rollout may use from other namespaces. */
    private readonly everywhere: readonly ManifestDocument[],
  ) {}

  /** Of two objects with one name, kubectl leaves the later. Throws `InvalidScenario`. */
  all<K extends Kind>(kind: K): Shape<K>[] {
    const byName = new Map(this.ofKind(kind).map((document) => [document.name, document]));
    return [...byName.values()].map((document) => this.read(kind, document));
  }

  find<K extends Kind>(kind: K, name: string): Shape<K> | undefined {
    const document = this.ofKind(kind).findLast((each) => each.name === name);
    return document && this.read(kind, document);
  }

  /** From now on it is as if the manifests lacked this object. */
  drop(object: object): void {
    this.dropped.add(this.places.get(object));
  }

  /** The objects of a kind that are written for an API that the lab lacks. */
  unserved(kind: Kind): ManifestDocument[] {
    return this.documents.filter((each) => each.kind === kind && !isOfKnownApi(each));
  }

  count(kind: string, name: string): number {
    return this.documents.filter((each) => each.kind === kind && each.name === name).length;
  }

  /** A message about a field, with its file and line if the object is from the manifests. */
  about(object: object, path: readonly (string | number)[], message: string): string {
    const place = this.places.get(object)?.locate(path);
    return place ? `${place.file}:${place.line}:${place.column}: ${message}` : message;
  }

  private ofKind(kind: Kind): ManifestDocument[] {
    const isShared = ['Gateway', 'GatewayClass', 'ClusterAnalysisTemplate'].includes(kind);
    return (isShared ? this.everywhere : this.documents).filter(
      (document) => document.kind === kind && isOfKnownApi(document) && !this.dropped.has(document),
    );
  }

  private read<K extends Kind>(kind: K, document: ManifestDocument): Shape<K> {
    if (!this.copies.has(document)) {
      const copy = parsed(SHAPES[kind] as z.ZodType, document);
      this.copies.set(document, copy);
      this.places.set(copy, document);
    }
    return this.copies.get(document) as Shape<K>;
  }
}

function parsed(shape: z.ZodType, document: ManifestDocument): unknown {
  const { data, error } = shape.safeParse(withoutNulls(document.object));
  if (!error) return data;
  throw new InvalidScenario(
    error.issues.map(({ path, message }) =>
      formatFinding({
        severity: 'error',
        ...document.locate(path as (string | number)[]),
        field: z.core.toDotPath(path),
        message,
      }),
    ),
  );
}
