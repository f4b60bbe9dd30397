import { DEFAULT_CLUSTER, parseRolloutId } from '@sluice/domain';
import { isObject, type JsonObject } from '@sluice/lab-world';
import {
  formatFinding,
  hasErrors,
  isTrainDocument,
  readManifests,
  type ManifestDocument,
  type ManifestTrain,
} from '@sluice/manifest';
import { messageOf } from '@sluice/util';
import {
  checkMetrics,
  checkPatches,
  objectsAmong,
  scenarioIn,
  theRollout,
  type PlacedStep,
  type Scenario,
} from '../scenario/load';
import { ANY } from '../scenario/metrics';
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
} from '../scenario/source';
import { trainScenarioFile, type TrainStep } from './format';
import { type Member, movedRollout, movedTrain, placeMembers, selected } from './members';

export interface TrainScenario {
  readonly name: string;
  /** The Train, with its members where the lab runs them. */
  readonly train: JsonObject;
  /** In the train's order. Each has a scenario with no script, which sets it up. */
  readonly members: readonly (Member & { readonly scenario: Scenario })[];
  readonly script: readonly { readonly step: TrainStep; readonly line: number }[];
}

type Documents = readonly ManifestDocument[];

/** Reads the scenario of a rollout or of a train. Rejects with `InvalidScenario`. */
export async function loadAnyScenario(file: string): Promise<Scenario | TrainScenario> {
  const source = await readSource(file);
  const isOfTrain = isObject(source.value) && 'train' in source.value;
  return isOfTrain ? trainScenarioIn(source) : scenarioIn(source);
}

export async function loadTrainScenario(file: string): Promise<TrainScenario> {
  return trainScenarioIn(await readSource(file));
}

/** Those beside the default one. */
export function clustersOf(members: readonly Member[]): string[] {
  return [...new Set(members.flatMap(({ id }) => id.cluster ?? []))];
}

async function trainScenarioIn(source: Source): Promise<TrainScenario> {
  const data = validated(source, trainScenarioFile);
  const { object, spec } = await theTrain(source, data.train);
  const files: Documents[] = [];
  for (const [index, name] of data.manifests.entries())
    files.push((await readManifest(source, ['manifests', index], name)).documents);
  const members = placeMembers(spec.stages);
  checkNames(source, members, data.script);
  checkMetrics(source, objectsAmong(files.flat()), [{ step: data, at: [] }]);

  const orRefused = <Moved>(at: Path, move: () => Moved): Moved => {
    try {
      return move();
    } catch (error) {
      throw new InvalidScenario([problem(source, at, messageOf(error))]);
    }
  };
  const scenarioOf = (member: Member): Scenario => {
    const documents = documentsOf(source, files, member);
    const [rollout, objects] = [
      theRollout(source, documents, data.rollout),
      objectsAmong(documents),
    ];
    const steps = stepsIn(member, data.script);
    checkPatches(source, rollout, steps);
    checkMetrics(source, objects, steps);
    return {
      name: member.name,
      rollout: orRefused(['manifests'], () =>
        movedRollout(members, parseRolloutId(member.name), rollout),
      ),
      objects,
      world: data.world ?? {},
      metrics: { [ANY]: 'pass', ...data.metrics },
      script: [],
    };
  };
  return {
    name: nameOf(source),
    train: orRefused(['train'], () => movedTrain(members, object)),
    members: members.map((member) => ({ ...member, scenario: scenarioOf(member) })),
    script: withLines(source, data.script),
  };
}

async function theTrain(
  source: Source,
  file: string,
): Promise<ManifestTrain & { object: JsonObject }> {
  const { text, path, documents } = await readManifest(source, ['train'], file);
  const { trains, findings } = readManifests([{ file: path, text }], { knowsRollouts: true });
  if (hasErrors(findings)) throw new InvalidScenario(findings.map(formatFinding));
  const [[train], document] = [trains, documents.find(isTrainDocument)];
  if (train && document && trains.length === 1) return { ...train, object: document.object };
  throw new InvalidScenario([
    problem(source, ['train'], `must hold one Train, not ${trains.length}`),
  ]);
}

/** Those of the file with its Rollout, and of the files that have no Rollout. */
function documentsOf(source: Source, files: readonly Documents[], member: Member): Documents {
  const { name, namespace } = parseRolloutId(member.name);
  const rolloutsIn = (file: Documents): Documents => file.filter(({ kind }) => kind === 'Rollout');
  const crowded = files.findIndex((file) => rolloutsIn(file).length > 1);
  if (crowded >= 0) {
    const message =
      'has several Rollouts: give each a file of its own, with its Services and routes';
    throw new InvalidScenario([problem(source, ['manifests', crowded], message)]);
  }
  const documents = files
    .filter((file) =>
      rolloutsIn(file).every(
        (each) => each.name === name && (each.namespace ?? namespace) === namespace,
      ),
    )
    .flat();
  const { length } = rolloutsIn(documents);
  if (length === 1) return documents;
  throw new InvalidScenario([
    problem(source, ['manifests'], `must hold one Rollout for ${member.name}, not ${length}`),
  ]);
}

function stepsIn(member: Member, script: readonly TrainStep[]): PlacedStep[] {
  return script.flatMap((step, index) =>
    typeof step !== 'string' && step.do && selected([member], step.in ?? '').length > 0
      ? { step: step.do, at: ['script', index, 'do'] }
      : [],
  );
}

/** A check on no member would always hold. */
function checkNames(
  source: Source,
  members: readonly Member[],
  script: readonly TrainStep[],
): void {
  const stages = [...new Set(members.map(({ stage }) => stage))];
  const known = {
    stage: stages,
    cluster: [DEFAULT_CLUSTER, ...clustersOf(members)],
    'member or stage': [...members.map(({ name }) => name), ...stages, '*'],
  };
  const problems: string[] = [];
  for (const [index, step] of script.entries()) {
    if (typeof step === 'string') continue;
    const expect = (what: keyof typeof known, name: string | undefined, ...at: Path): void => {
      if (name === undefined || known[what].includes(name)) return;
      const message = `is no ${what} of the train, which has ${known[what].join(', ')}`;
      problems.push(problem(source, ['script', index, ...at], message));
    };
    expect('stage', step.approve, 'approve');
    expect('stage', step.override, 'override');
    expect('member or stage', step.in, 'in');
    for (const name of Object.keys(step.apiServer ?? {}))
      expect('cluster', name, 'apiServer', name);
    const wait = step.until ? 'until' : 'hold';
    const checks = step[wait];
    expect('stage', checks?.held, wait, 'held');
    for (const name of Object.keys(checks?.in ?? {}))
      expect('member or stage', name, wait, 'in', name);
    for (const order of ['promoted', 'rolledBack'] as const)
      checks?.[order]?.forEach((name, at) => expect('member or stage', name, wait, order, at));
  }
  if (problems.length > 0) throw new InvalidScenario(problems);
}
