import type { ManifestDocument } from './documents';
import { Report } from './findings';
import { type NeighbourKind, NEIGHBOURS, type NeighbourSpec } from './schema/neighbours';

export interface Neighbour<Kind extends NeighbourKind> {
  readonly spec: NeighbourSpec<Kind>;
  readonly report: Report;
}

/** The objects that were read together, and what is wrong with each. */
export class Input {
  readonly reports = new Map<ManifestDocument, Report>();
  private readonly byKey: ReadonlyMap<string, ManifestDocument>;
  private readonly servicesIn = new Map<string, readonly NeighbourSpec<'Service'>[]>();

  constructor(
    readonly documents: readonly ManifestDocument[],
    private readonly namespace: string = 'default',
  ) {
    // Of two objects with one name, kubectl leaves the later.
    this.byKey = new Map(documents.map((each) => [this.key(each.kind, each.name, each), each]));
  }

  reportOn(document: ManifestDocument): Report {
    const report = this.reports.get(document) ?? new Report();
    this.reports.set(document, report);
    return report;
  }

  /** Identifies an object in the namespace of `beside`. */
  key(kind: string, name: string | undefined, beside: ManifestDocument): string {
    return `${kind} ${beside.namespace ?? this.namespace}/${name}`;
  }

  /** The Service that an Istio host names, if that is in the namespace of `beside`. */
  serviceAt(host: string, beside: ManifestDocument): string | undefined {
    const own = beside.namespace ?? this.namespace;
    const [name, namespace = own] = host.split('.');
    return namespace === own ? name : undefined;
  }

  find(kind: string, name: string, beside: ManifestDocument): ManifestDocument | undefined {
    return this.byKey.get(this.key(kind, name, beside));
  }

  /** Every Service in the namespace of `beside`. */
  services(beside: ManifestDocument): readonly NeighbourSpec<'Service'>[] {
    const namespaceOf = ({ namespace }: ManifestDocument): string => namespace ?? this.namespace;
    const namespace = namespaceOf(beside);
    const services =
      this.servicesIn.get(namespace) ??
      [...this.byKey.values()]
        .filter((each) => each.kind === 'Service' && namespaceOf(each) === namespace)
        .flatMap(({ object }) => NEIGHBOURS.Service.safeParse(object).data?.spec ?? []);
    this.servicesIn.set(namespace, services);
    return services;
  }

  read<Kind extends NeighbourKind>(
    kind: Kind,
    name: string,
    beside: ManifestDocument,
  ): Neighbour<Kind> | undefined {
    const document = this.find(kind, name, beside);
    const spec = NEIGHBOURS[kind].safeParse(document?.object).data?.spec;
    return (
      document && spec && { spec: spec as NeighbourSpec<Kind>, report: this.reportOn(document) }
    );
  }
}
