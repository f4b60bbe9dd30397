import { Subprocess } from '@sluice/limits';
import { join } from 'node:path';
import type { MANIFEST_TASKS } from './manifest-tasks';

/** One megabyte of YAML can take seconds and hundreds of megabytes to read. `dist` is the built code. */
export class ManifestReader extends Subprocess<typeof MANIFEST_TASKS> {
  constructor(dist: string) {
    super({
      file: join(dist, 'manifest-process.js'),
      activity: 'reading the manifests',
      heapMiB: 384,
      timeoutMs: 30_000,
    });
  }
}
