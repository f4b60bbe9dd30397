import { inCluster, type RolloutId, type RolloutSpec } from '@sluice/domain';
import {
  formatFinding,
  hasErrors,
  readDocuments,
  readManifests,
  type Finding,
  type ManifestFile,
  type ManifestTemplate,
} from '@sluice/manifest';
import { InvalidManifests } from '../errors';

export interface Manifests {
  readonly manifests: readonly ManifestFile[];
  readonly cluster?: string | undefined;
  /** For Rollouts that name none. As with kubectl, one that names another is an error. */
  readonly namespace?: string;
}

export interface Submitted {
  readonly id: RolloutId;
  readonly spec: RolloutSpec;
}

/** What is wrong with one of a request's Rollouts, counted from 0. */
export interface Fault {
  readonly index: number;
  readonly field: string;
  readonly message: string;
}

/** Every Rollout and template in the request, in order. Throws `InvalidManifests` unless all are sound. */
export function readRollouts(request: Manifests): {
  rollouts: readonly Submitted[];
  templates: readonly (ManifestTemplate & { readonly namespace: string })[];
  warnings: readonly string[];
} {
  const { manifests, namespace = 'default' } = request;
  const { rollouts: found, templates, skipped, findings } = readManifests(manifests, { namespace });
  if (hasErrors(findings)) throw new InvalidManifests('the manifests have errors', findings);
  if (found.length + templates.length === 0) {
    throw new InvalidManifests('the manifests hold no Rollout or analysis template', []);
  }
  const astray = templates.find(
    (each) => request.namespace && (each.namespace ?? namespace) !== namespace,
  );
  if (astray) {
    throw new InvalidManifests(
      `AnalysisTemplate ${astray.name} is not in the namespace "${namespace}"`,
      [],
    );
  }

  const rollouts = found.map((each) => ({
    id: { ...inCluster(request.cluster), namespace: each.namespace ?? namespace, name: each.name },
    spec: each.spec,
  }));
  const faults = rollouts.flatMap(({ id }, index): Fault[] => {
    if (request.namespace === undefined || id.namespace === namespace) return [];
    const message = `"${id.namespace}" is not the namespace that was asked for, "${namespace}"`;
    return [{ index, field: 'metadata.namespace', message }];
  });
  if (faults.length > 0)
    throw new InvalidManifests('the manifests have errors', locate(request, faults));

  const warnings = findings.map((finding) => formatFinding(finding));
  const kinds = [...new Set(skipped.map(({ kind }) => kind))].join(', ');
  if (kinds)
    warnings.push(
      `warning: only Rollouts and analysis templates are applied; use kubectl for the rest (${kinds})`,
    );
  return { rollouts, templates: templates.map((each) => ({ namespace, ...each })), warnings };
}

/** Gives faults their file and line, in a request that `readManifests` has found sound. */
export function locate({ manifests }: Manifests, faults: readonly Fault[]): readonly Finding[] {
  const documents = manifests
    .flatMap(({ file, text }) => readDocuments(text, file).documents)
    .filter(({ kind }) => kind === 'Rollout');
  return faults.map(({ index, field, message }) => {
    const position = documents[index]?.locate(field.split('.'));
    if (!position) throw new Error(`the request has no Rollout number ${index}`);
    return { severity: 'error', ...position, field, message };
  });
}
