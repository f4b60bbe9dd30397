import { KINDS, type KindName } from '@sluice/kubernetes';
import { type JsonObject, mergePatch, type RolloutObject, ROUTE_KINDS } from '@sluice/lab-world';
import { formatFinding, readRollout, type ManifestDocument } from '@sluice/manifest';
import { REACHING_KINDS } from '@sluice/routers';
import { scenarioFile, type MetricScript, type Step, type WorldChanges } from './format';
import { ANY, metricsOf } from './metrics';
import {
  InvalidScenario,
  nameOf,
  type Path,
  problem,
  readManifest,
  readSource,
  type Source,
  validated,
  withLines,
} from './source';

export interface Scenario {
  /** The file's name, without its extension. */
  readonly name: string;
  readonly rollout: RolloutObject;
  /** The other objects, of the kinds that the lab has a use for. */
  readonly objects: readonly ClusterObject[];
  readonly world: WorldChanges;
  readonly metrics?: MetricScript;
  readonly script: readonly { readonly step: Step; readonly line: number }[];
}

export interface ClusterObject extends JsonObject {
  readonly kind: KindName;
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

/** Reads a scenario and its manifests. Rejects with `InvalidScenario`. */
export async function loadScenario(file: string): Promise<Scenario> {
  return scenarioIn(await readSource(file));
}

export async function scenarioIn(source: Source): Promise<Scenario> {
  const data = validated(source, scenarioFile);
  const documents: ManifestDocument[] = [];
  for (const [index, name] of data.manifests.entries())
    documents.push(...(await readManifest(source, ['manifests', index], name)).documents);
  const rollout = theRollout(source, documents, data.rollout);
  const steps = data.script.map((step, index) => ({ step, at: ['script', index] }));
  checkPatches(source, rollout, steps);
  const objects = objectsAmong(documents);
  checkMetrics(source, objects, [{ step: data, at: [] }, ...steps]);
  return {
    name: nameOf(source),
    rollout,
    objects,
    world: data.world ?? {},
    metrics: data.metrics,
    script: withLines(source, data.script),
  };
}

/** A step, or the whole file, with its place. */
export interface PlacedStep {
  readonly step: string | { readonly metrics?: MetricScript; readonly patch?: JsonObject };
  readonly at: Path;
}

export function objectsAmong(documents: readonly ManifestDocument[]): ClusterObject[] {
  return documents.filter(isForCluster).map(named);
}

function isForCluster({ kind }: ManifestDocument): boolean {
  if (REACHING_KINDS.some((each) => each === kind))
    return ROUTE_KINDS.some((each) => each.kind === kind);
  const unused = ['ConfigMap', 'HorizontalPodAutoscaler', 'IngressClass', 'Namespace', 'Rollout'];
  return Object.hasOwn(KINDS, kind) && !unused.includes(kind);
}

function named({ object, name, locate }: ManifestDocument): ClusterObject {
  if (name) return object as ClusterObject;
  const finding = { severity: 'error', field: 'metadata.name', message: 'is required' } as const;
  throw new InvalidScenario([formatFinding({ ...finding, ...locate() })]);
}

function errorsOf(
  rollout: JsonObject,
): { path: (string | number)[]; field: string; message: string }[] {
  return readRollout(rollout)
    .findings.filter(({ severity }) => severity === 'error')
    .map(({ field, message }) => {
      const keys = field.match(/"[^"]*"|[^.[\]]+/g) ?? [];
      const path = keys.map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll('"', '')));
      return { path, field, message };
    });
}

/** A mistake is laid at the patch's door unless the manifest has it too. */
export function theRollout(
  source: Source,
  documents: readonly ManifestDocument[],
  patch: JsonObject = {},
): RolloutObject {
  const found = documents.filter(({ kind }) => kind === 'Rollout');
  const [document] = found;
  if (!document || found.length > 1) {
    throw new InvalidScenario([
      problem(source, ['manifests'], `must hold one Rollout, not ${found.length}`),
    ]);
  }
  const rollout = mergePatch(document.object, patch);
  const inherited = errorsOf(document.object).map(({ field }) => field);
  const problems = errorsOf(rollout).map(({ path, field, message }) =>
    inherited.includes(field)
      ? formatFinding({ severity: 'error', ...document.locate(path), field, message })
      : problem(source, ['rollout', ...path], message),
  );
  if (problems.length > 0) throw new InvalidScenario(problems);
  return rollout as RolloutObject;
}

/** A misspelt name would leave its metric passing. */
export function checkMetrics(
  source: Source,
  objects: readonly ClusterObject[],
  steps: readonly PlacedStep[],
): void {
  const known = objects.flatMap(metricsOf).map(({ name }) => name);
  const message = `is no metric of the manifests, which have ${known.join(', ') || 'none'}`;
  const unknown = (scripted: MetricScript | undefined, at: Path): string[] =>
    Object.keys(scripted ?? {})
      .filter((name) => name !== ANY && !known.includes(name))
      .map((name) => problem(source, [...at, 'metrics', name], message));
  const problems = steps.flatMap(({ step, at }) =>
    typeof step === 'string' ? [] : unknown(step.metrics, at),
  );
  if (problems.length > 0) throw new InvalidScenario(problems);
}

export function checkPatches(
  source: Source,
  first: RolloutObject,
  steps: readonly PlacedStep[],
): void {
  let rollout = first;
  for (const { step, at: place } of steps) {
    if (typeof step === 'string' || !step.patch) continue;
    rollout = mergePatch(rollout, step.patch);
    const at = [...place, 'patch'];
    const problems = errorsOf(rollout).map(({ path, message }) =>
      problem(source, [...at, ...path], message),
    );
    if (rollout.metadata?.name !== first.metadata.name)
      problems.push(problem(source, at, 'must not rename the Rollout'));
    if (problems.length > 0) throw new InvalidScenario(problems);
  }
}
