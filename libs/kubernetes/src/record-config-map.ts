import { createHash } from 'node:crypto';
import { z } from 'zod';
import { KubeError, NoCluster, type KubeClient } from './client';

const KEY = 'record.json';
const NAME = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

const content = z.object({ data: z.object({ [KEY]: z.string() }) });

export interface RecordPlace {
  readonly namespace: string;
  readonly name: string;
}

export interface RecordText {
  /** Empty for a ConfigMap that holds no record. */
  readonly text: string;
  readonly resourceVersion: string;
}

/** There is no cluster, or Sluice has no right to the record. Unlike an outage, this will not pass. */
export class RecordNotSetUp extends Error {}

/** An instance id may have characters that a name may not. */
export function defaultRecordPlace(instance: string): RecordPlace {
  const digest = createHash('sha256').update(instance).digest('hex').slice(0, 12);
  return { namespace: 'default', name: `sluice-record-${NAME.test(instance) ? instance : digest}` };
}

/** Where an installation keeps its record. Calls reject with `RecordNotSetUp` or `KubeError`. */
export class RecordConfigMap {
  /** For messages. */
  readonly description: string;

  constructor(
    private readonly kube: Pick<KubeClient, 'get' | 'create' | 'patch'>,
    private readonly place: RecordPlace,
  ) {
    this.description = `ConfigMap ${place.namespace}/${place.name}`;
  }

  async read(): Promise<RecordText | undefined> {
    const { namespace, name } = this.place;
    const found = await this.kube.get('ConfigMap', namespace, name).catch(classified);
    const text = content.safeParse(found).data?.data[KEY] ?? '';
    return found && { text, resourceVersion: found.metadata.resourceVersion };
  }

  /** False, and nothing changes, if another has written since `seen` was read. */
  async write(text: string, seen: RecordText | undefined): Promise<boolean> {
    const { namespace, name } = this.place;
    const data = { [KEY]: text };
    try {
      if (seen) {
        const metadata = { resourceVersion: seen.resourceVersion };
        await this.kube.patch('ConfigMap', namespace, name, { metadata, data });
      } else await this.kube.create('ConfigMap', { metadata: { namespace, name }, data });
      return true;
    } catch (error) {
      if (error instanceof KubeError && error.status === 409) return false;
      return classified(error);
    }
  }
}

function classified(error: unknown): never {
  const isLasting =
    error instanceof NoCluster || (error instanceof KubeError && error.status === 403);
  throw isLasting ? new RecordNotSetUp(error.message) : error;
}
