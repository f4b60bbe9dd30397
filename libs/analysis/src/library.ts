import { formatNamespace, type TemplateRef } from '@sluice/domain';
import { VersionConflict, type Documents, type EventLog, type Origin } from '@sluice/event-store';
import { unavailable, type KubeClient } from '@sluice/kubernetes';
import {
  describeTemplate,
  formatFinding,
  includedBy,
  readTemplate,
  type ManifestTemplate,
  type TemplateSpec,
} from '@sluice/manifest';
import { InvalidAnalysis } from '@sluice/metric-providers';

const MOST_TEMPLATES = 50;

export interface Filed {
  readonly changed: boolean;
  readonly version: number;
}

/** One cluster's analysis templates: its objects, and else those applied to it through the API. */
export class TemplateLibrary {
  constructor(
    private readonly kube: Pick<KubeClient, 'get' | 'cluster'>,
    private readonly log: EventLog,
    private readonly documents: Documents,
  ) {}

  /** The log says who applied it and when. Its text may hold credentials, and is kept beside it. */
  async file(namespace: string, template: ManifestTemplate, origin: Origin): Promise<Filed> {
    const stream = this.streamOf(namespace, template);
    const document = await this.documents.put(template.spec);
    for (;;) {
      const { version, current } = await this.head(stream);
      if (current === document) return { changed: false, version };
      const events = [{ type: 'TemplateApplied', schemaVersion: 1, data: { document } }];
      try {
        await this.log.append({ stream, expectedVersion: version, events, origin });
        return { changed: true, version: version + 1 };
      } catch (error) {
        if (!(error instanceof VersionConflict)) throw error;
      }
    }
  }

  async isInCluster(namespace: string, ref: TemplateRef): Promise<boolean> {
    return (await this.objectOf(namespace, ref)) !== undefined;
  }

  /**
   * The templates and all that they include, with `pending` taken as filed already. Rejects with
   * `InvalidAnalysis` or `Unavailable`.
   */
  async gather(
    namespace: string,
    refs: readonly TemplateRef[],
    pending: readonly ManifestTemplate[] = [],
  ): Promise<readonly TemplateSpec[]> {
    const found = new Map<string, TemplateSpec>();
    const wanted = [...refs];
    for (const ref of wanted) {
      const stream = this.streamOf(namespace, ref);
      if (found.has(stream)) continue;
      if (found.size === MOST_TEMPLATES)
        throw new InvalidAnalysis(`it includes over ${MOST_TEMPLATES} templates`);
      const spec =
        (await this.fromCluster(namespace, ref)) ??
        pending.findLast((each) => this.streamOf(each.namespace ?? namespace, each) === stream)
          ?.spec ??
        (await this.fromLog(stream));
      if (!spec) {
        const where = ref.clusterScope ? '' : ` in namespace ${namespace}`;
        throw new InvalidAnalysis(`${describeTemplate(ref)} does not exist${where}`);
      }
      found.set(stream, spec);
      wanted.push(...includedBy(spec));
    }
    return [...found.values()];
  }

  private objectOf(
    namespace: string,
    { name, clusterScope }: TemplateRef,
  ): Promise<object | undefined> {
    const kind = clusterScope ? 'ClusterAnalysisTemplate' : 'AnalysisTemplate';
    return this.kube.get(kind, namespace, name).catch(unavailable);
  }

  private async fromCluster(
    namespace: string,
    ref: TemplateRef,
  ): Promise<TemplateSpec | undefined> {
    const object = await this.objectOf(namespace, ref);
    if (!object) return undefined;
    const { template, findings } = readTemplate(object);
    const fault = findings.find(({ severity }) => severity === 'error');
    if (fault) throw new InvalidAnalysis(`${describeTemplate(ref)} has an ${formatFinding(fault)}`);
    return template?.spec;
  }

  private async fromLog(stream: string): Promise<TemplateSpec | undefined> {
    const { current } = await this.head(stream);
    return current ? ((await this.documents.get(current)) as TemplateSpec) : undefined;
  }

  private async head(stream: string): Promise<{ version: number; current?: string }> {
    const { version, events } = await this.log.read(stream, 0);
    return {
      version,
      current: (events.at(-1)?.data as { document: string } | undefined)?.document,
    };
  }

  private streamOf(namespace: string, { name, clusterScope }: TemplateRef): string {
    const place = { cluster: this.kube.cluster, namespace: clusterScope ? '' : namespace };
    return `@template/${formatNamespace(place)}/${name}`;
  }
}
