import { inCluster, type RolloutId, type RolloutSpec } from '@sluice/domain';
import {
  type Finding,
  formatFinding,
  hasErrors,
  isTrainDocument,
  type ManifestFile,
  type ManifestTemplate,
  type ManifestTrain,
  readDocuments,
  readManifests,
} from '@sluice/manifest';
import { formatField, type Path } from '@sluice/manifest-core';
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
  /** It counts the trains instead. */
  readonly isTrain?: boolean;
  readonly path: Path;
  readonly message: string;
}

/** Every Rollout and template in the request, in order. Throws `InvalidManifests` unless all are sound. */
export function readRollouts(request: Manifests): {
  rollouts: readonly Submitted[];
  templates: readonly (ManifestTemplate & { readonly namespace: string })[];
  trains: readonly ManifestTrain[];
  warnings: readonly string[];
} {
  const { manifests, namespace = 'default' } = request;
  const {
    rollouts: found,
    templates,
    trains,
    skipped,
    findings,
  } = readManifests(manifests, { namespace, knowsRollouts: true });
  if (hasErrors(findings)) throw new InvalidManifests('the manifests have errors', findings);
  if (found.length + templates.length + trains.length === 0) {
    throw new InvalidManifests('the manifests hold no Rollout, analysis template or train', []);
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
    return [{ index, path: ['metadata', 'namespace'], message }];
  });
  if (faults.length > 0)
    throw new InvalidManifests('the manifests have errors', locate(request, faults));

  const warnings = findings.map((finding) => formatFinding(finding));
  const kinds = [...new Set(skipped.map(({ kind }) => kind))].join(', ');
  if (kinds)
    warnings.push(
      `warning: only Rollouts, analysis templates and trains are applied; use kubectl for the rest (${kinds})`,
    );
  return {
    rollouts,
    templates: templates.map((each) => ({ namespace, ...each })),
    trains,
    warnings,
  };
}

/** Gives faults their file and line, in a request that `readManifests` has found sound. */
export function locate({ manifests }: Manifests, faults: readonly Fault[]): readonly Finding[] {
  const documents = manifests.flatMap(({ file, text }) => readDocuments(text, file).documents);
  const [rollouts, trains] = [
    documents.filter(({ kind }) => kind === 'Rollout'),
    documents.filter(isTrainDocument),
  ];
  return faults.map(({ index, isTrain, path, message }) => {
    const position = (isTrain ? trains : rollouts)[index]?.locate(path);
    if (!position) throw new Error(`the request has no such object number ${index}`);
    return { severity: 'error', ...position, field: formatField(path), message };
  });
}
