import type { RolloutSpec } from '@sluice/domain';
import { mergePatch, type RolloutObject, ROUTE_KINDS } from '@sluice/lab-world';
import {
  formatFinding,
  loadManifestFiles,
  readDocuments,
  readManifests,
  readRollout,
  type ManifestDocument,
} from '@sluice/manifest';
import { INSTANCE_LABEL } from '@sluice/manifest-core';
import { messageOf } from '@sluice/util';
import type { Scenario } from '../scenario/load';
import { InvalidScenario } from '../scenario/source';
import { ANY } from '../scenario/metrics';
import { prepareAnalyses } from './analyses';
import { dropCanaryRoutes } from './canary-routes';
import { Draft } from './draft';
import { prepareManagedRoutes, routersOf } from './managed-routes';
import { Neighbours, withoutNulls } from './neighbours';
import { preparePods } from './pods';
import { checkPorts } from './ports';
import { dropNamespaces } from './references';
import { prepareBackends, prepareGateways } from './route-needs';
import { chooseTargetTypes, prepareRoutes } from './routes';
import { checkSubsetHosts, prepareServices } from './services';
import { shortenWaits } from './waits';

/** One Rollout of some manifests, with all that it needs around it. */
export interface Rehearsal {
  /** It has no script. */
  readonly scenario: Scenario;
  readonly spec: RolloutSpec;
  /** The Services that requests must reach. */
  readonly services: readonly string[];
  readonly madeUp: readonly string[];
  readonly changed: readonly string[];
  readonly faults: readonly string[];
}

/** Long enough that a pod which gets requests before it listens is sure to drop some. */
const POD_START_MS = 5000;

/** Reads what `-f` names, as `lint` does. Rejects with `InvalidScenario`. */
export async function loadRehearsals(
  paths: readonly string[],
  namespace?: string,
): Promise<Rehearsal[]> {
  const files = await loadManifestFiles(paths).catch((error: unknown) => {
    throw new InvalidScenario([`error: ${messageOf(error)}`]);
  });
  const { findings } = readManifests(files, { namespace });
  const errors = findings.filter(({ severity }) => severity === 'error');
  if (errors.length > 0) throw new InvalidScenario(errors.map(formatFinding));
  const documents = files.flatMap(({ file, text }) => readDocuments(text, file).documents);
  const rollouts = documents.filter(({ kind }) => kind === 'Rollout');
  if (rollouts.length === 0) {
    const names = files.map(({ file }) => file).join(', ');
    throw new InvalidScenario([`error: there is no Rollout in ${names}`]);
  }
  return rollouts.map((rollout) => prepare(draftOf(rollout, documents, namespace), rollout));
}

/** Without `-n`, objects that name no namespace are taken to be applied beside the Rollout. */
function draftOf(
  document: ManifestDocument,
  documents: readonly ManifestDocument[],
  fallback: string | undefined,
): Draft {
  const services = documents.filter(({ kind }) => kind === 'Service');
  const [shared, ...others] = new Set(services.map((service) => service.namespace));
  const namespace =
    document.namespace ?? fallback ?? ((others.length === 0 && shared) || 'default');
  const beside = documents.filter(
    (each) => (each.namespace ?? fallback ?? namespace) === namespace,
  );
  const { rollout, findings } = readRollout(document.object, { namespace });
  if (!rollout)
    throw new InvalidScenario(
      findings.map((each) => formatFinding({ ...each, ...document.locate() })),
    );
  const object = withoutNulls(document.object) as RolloutObject;
  const named = routersOf(rollout.spec.wiring).flatMap((router) =>
    'namespace' in router ? router.namespace : [],
  );
  const elsewhere = documents.filter(
    (each) =>
      named.includes(each.namespace) &&
      ROUTE_KINDS.some(({ kind }) => kind === each.kind && kind !== 'Ingress'),
  );
  return new Draft(
    object,
    rollout.spec,
    namespace,
    new Neighbours([...beside, ...elsewhere], documents),
  );
}

function prepare(draft: Draft, { namespace }: ManifestDocument): Rehearsal {
  if (draft.spec.paused) draft.patchSpec({ paused: null }, 'the Rollout is not paused');
  dropNamespaces(draft);
  const pods = preparePods(draft);
  prepareServices(draft, pods);
  dropCanaryRoutes(draft, pods);
  prepareManagedRoutes(draft);
  checkSubsetHosts(draft, pods);
  const services = prepareRoutes(draft, pods);
  prepareGateways(draft);
  prepareBackends(draft, pods);
  chooseTargetTypes(draft);
  checkPorts(draft, pods);
  prepareAnalyses(draft);
  for (const kind of ['PodDisruptionBudget', 'ResourceQuota'] as const)
    for (const object of draft.given.all(kind)) draft.add(kind, object);
  shortenWaits(draft);
  for (const { kind, metadata } of draft.objects) {
    if (draft.given.count(kind, metadata.name) > 1)
      draft.changed.push(`only the last ${kind} ${metadata.name} is used, as with kubectl`);
  }

  // The stage decides which controller takes the Rollout, and the acts when it restarts.
  const unclaimed = { metadata: { labels: { [INSTANCE_LABEL]: null } }, spec: { restartAt: null } };
  return {
    scenario: {
      name: namespace ? `${namespace}/${draft.name}` : draft.name,
      rollout: mergePatch(draft.rollout, unclaimed),
      // Objects that were exported from a cluster have owners that this one lacks.
      objects: draft.objects.map((each) =>
        mergePatch(each, { metadata: { ownerReferences: null } }),
      ),
      world: { podStart: POD_START_MS },
      metrics: { [ANY]: 'pass' },
      script: [],
    },
    spec: draft.spec,
    services,
    madeUp: [...new Set(draft.madeUp)],
    changed: [...new Set(draft.changed)],
    faults: [...new Set(draft.faults)],
  };
}
