import { defined, formatField, INSTANCE_LABEL } from '@sluice/manifest-core';
import { z } from 'zod';
import { checkTemplate, isTemplateKind, type ManifestTemplate } from './analysis/read-template';
import { readDocuments, type ManifestDocument } from './documents';
import type { Finding, Position } from './findings';
import { Input } from './input';
import { LIMITS } from './limits';
import { checkNotifications } from './notifications/check';
import { subscriberOf } from './notifications/subscriptions';
import { checkRollout, type ManifestRollout, type ReadOptions } from './read-rollout';
import { checkStandalone } from './read-standalone';
import { checkNeighbours } from './rules/neighbours';
import { checkMembers, checkOrder } from './rules/order';
import { checkTemplateUse } from './rules/templates';
import { checkTrain, type ManifestTrain } from './trains/read-train';

export interface ManifestFile {
  readonly file: string;
  readonly text: string;
}

/** An object that is no Rollout, analysis template or train, and so is not Sluice's to apply. */
export interface SkippedObject extends Position {
  readonly kind: string;
  readonly name?: string;
}

export interface Manifest {
  /** Those that have no error of their own. Apply none if any finding is an error. */
  readonly rollouts: readonly ManifestRollout[];
  readonly templates: readonly ManifestTemplate[];
  readonly trains: readonly ManifestTrain[];
  readonly skipped: readonly SkippedObject[];
  /** In the order of the files and their lines. */
  readonly findings: readonly Finding[];
}

export interface ManifestOptions extends ReadOptions {
  /** The caller knows more rollouts than these files have, and checks a train's members itself. */
  readonly knowsRollouts?: boolean;
}

const texts = z.record(z.string(), z.string()).optional().catch(undefined);
const marks = z.object({ labels: texts, annotations: texts }).catch({});

/** Reads files as one input: a Rollout in one is checked against a Service in another. */
export function readManifests(
  files: readonly ManifestFile[],
  options: ManifestOptions = {},
): Manifest {
  const read = files.map(({ file, text }) => readDocuments(text, file));
  const documents = read.flatMap((each) => each.documents);
  const input = new Input(documents, options.namespace);

  const sound = documents.filter(isRollout).flatMap((document) => {
    const rollout = checkRollout(document.object, options, input.reportOn(document));
    return rollout ? [{ document, ...rollout }] : [];
  });
  const templates = new Map<ManifestDocument, ManifestTemplate>();
  for (const document of documents.filter(({ kind }) => isTemplateKind(kind))) {
    const template = checkTemplate(document.object, input.reportOn(document));
    if (template) templates.set(document, template);
  }
  const trains = documents.filter(isTrainDocument).flatMap((document) => {
    const train = checkTrain(document.object, input.reportOn(document));
    if (input.originalOf(document))
      input.reportOn(document).error(['metadata', 'name'], 'an earlier train has this name');
    return train ? [{ document, ...train }] : [];
  });
  checkStandalones(input);
  checkOrder(sound, trains, input);
  if (!options.knowsRollouts) checkMembers(trains, input);
  checkNeighbours(sound, input);
  checkNotifications(documents.filter(isRollout), input);
  for (const rollout of sound) checkTemplateUse(rollout, templates, input);
  const rollouts = sound.flatMap(({ document, ...rollout }) =>
    input.reportOn(document).failed ? [] : [withSubscriber(rollout, document)],
  );

  const skipped = documents
    .filter(
      (document) =>
        !isRollout(document) && !isTemplateKind(document.kind) && !isTrainDocument(document),
    )
    .map(({ kind, name, locate }) => defined({ kind, name, ...locate() }));
  const findings = [
    ...read.flatMap((each) => each.findings),
    ...[...input.reports].flatMap(([document, { remarks }]) =>
      remarks.map(({ severity, path, message }) => ({
        severity,
        ...document.locate(path),
        field: formatField(path),
        message,
      })),
    ),
  ];
  return {
    rollouts,
    templates: [...templates.values()],
    trains: trains.flatMap(({ document, ...train }) =>
      input.reportOn(document).failed ? [] : train,
    ),
    skipped,
    findings: inOrder(findings, files),
  };
}

/** kubectl applies them, so they still count as skipped. One with no instance label is Argo's to run. */
function checkStandalones(input: Input): void {
  for (const document of input.documents) {
    const { kind, name, apiVersion, object } = document;
    if ((kind !== 'AnalysisRun' && kind !== 'Experiment') || !apiVersion.startsWith('argoproj.io/'))
      continue;
    const { labels, annotations } = marks.parse(object.metadata);
    if (labels?.[INSTANCE_LABEL] === undefined) continue;
    const id = {
      kind,
      namespace: input.namespaceOf(document),
      name: name || 'generated',
      uid: '',
    } as const;
    checkStandalone(id, { metadata: { annotations }, spec: object.spec }, input.reportOn(document));
  }
}

/** A rollout that is applied from a file has no object from which to read its subscriptions later. */
function withSubscriber(rollout: ManifestRollout, { object }: ManifestDocument): ManifestRollout {
  const settings = defined({ ...rollout.spec.settings, subscriber: subscriberOf(object) });
  return { ...rollout, spec: { ...rollout.spec, settings } };
}

// Generously, so that a wrong apiVersion or a small `r` is an error rather than a skipped object.
function isRollout({ kind }: ManifestDocument): boolean {
  return kind.toLowerCase() === 'rollout';
}

/** Another project's kind of that name has a group of its own. */
export function isTrainDocument({ kind, apiVersion }: ManifestDocument): boolean {
  return (
    kind.toLowerCase() === 'train' && (/sluice/i.test(apiVersion) || !apiVersion.includes('.'))
  );
}

function inOrder(findings: readonly Finding[], files: readonly ManifestFile[]): Finding[] {
  const ranks = new Map(files.map(({ file }, index) => [file, index]));
  const rank = ({ file }: Finding): number => ranks.get(file) ?? 0;
  const unique = [...new Map(findings.map((each) => [JSON.stringify(each), each])).values()];
  const sorted = unique.sort((a, b) => rank(a) - rank(b) || a.line - b.line || a.column - b.column);
  const rest = sorted.splice(LIMITS.findings);
  const worst = rest.find(({ severity }) => severity === 'error') ?? rest[0];
  if (!worst) return sorted;
  const message = `${rest.length} more findings are past the limit of ${LIMITS.findings}`;
  return [...sorted, { ...worst, field: '', message }];
}
