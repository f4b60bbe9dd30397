import {
  needsPrometheus,
  type Rehearsal,
  type Scenario,
  type Verdict,
} from '@sluice/lab-rehearsal';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONTROL_PLANE, findBinaries, PROMETHEUS, type BinariesOptions } from '../cluster/binaries';
import { Databases } from '../cluster/databases';
import { LabProcess, makeTempFolder } from '../cluster/processes';
import { builtFile } from '../cluster/sluice-server';
import { findArgoCd } from './argo-cd';
import { assertNamespaces, inNamespace } from './namespace';
import { findPeers } from './peers';

/** What the process in the namespace is given, as JSON. */
export interface Job {
  readonly scenario: Scenario;
  /** For manifests with no scenario file. */
  readonly rehearsal?: Rehearsal | undefined;
  readonly via?: 'api' | 'object' | 'argocd';
  /** With Argo CD: more of its Application's spec. */
  readonly application?: object;
  readonly command?: string | undefined;
  readonly transcript?: boolean | undefined;
}

/**
 * Plays one scenario in a network namespace, with a control plane and routers of its own. Rejects
 * if this machine cannot.
 */
export async function rehearseWithPeers(job: Job, options: BinariesOptions = {}): Promise<Verdict> {
  await assertNamespaces();
  await installFor(job, options);
  const folder = makeTempFolder('sluice-peers');
  const [input, output] = [join(folder.path, 'job'), join(folder.path, 'verdict')];
  try {
    writeFileSync(input, JSON.stringify(job));
    const command = [process.execPath, builtFile('peers-process.js'), input, output];
    const child = new LabProcess('the rehearsal', 'unshare', inNamespace(command));
    if ((await child.exited) !== 0) throw new Error(child.logTail(30));
    return JSON.parse(readFileSync(output, 'utf8')) as Verdict;
  } finally {
    folder.remove();
  }
}

/** Nothing can be downloaded from inside. */
async function installFor(
  { scenario, via, command }: Job,
  options: BinariesOptions,
): Promise<void> {
  await findBinaries(CONTROL_PLANE, options);
  await findPeers(scenario.objects, options.onInstall);
  if (needsPrometheus(scenario)) await findBinaries(PROMETHEUS, options);
  if (via === 'argocd') await findArgoCd(options);
  const databases = command === undefined ? new Databases() : undefined;
  await databases?.prepare(options).finally(() => databases.remove());
}
