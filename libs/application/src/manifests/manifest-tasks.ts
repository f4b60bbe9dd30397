// The costly parts of an apply. They run in a subprocess, so they return a refusal and do not throw it.
import type { Analysis } from '@sluice/domain';
import { isWithin } from '@sluice/limits';
import { checkAgainst, type Finding, type TemplateSpec } from '@sluice/manifest';
import { InvalidAnalysis } from '@sluice/metric-providers';
import { InvalidManifests } from '../errors';
import { locate, readRollouts, type Fault, type Manifests } from './read-rollouts';

export type Read = ReturnType<typeof readRollouts>;

export interface AnalysisUse {
  readonly analysis: Analysis;
  readonly specs: readonly TemplateSpec[];
  readonly endless: boolean;
}

/** Every later command and pass works through the whole of a spec, on the server's own thread. */
const MOST_VALUES_EACH = 20_000;
/** YAML aliases can make a request far larger than its body. */
const MOST_IN_ALL = { values: 250_000, bytes: 8 * 2 ** 20 };

function read(request: Manifests): Read | { why: string; findings: readonly Finding[] } {
  try {
    const found = readRollouts(request);
    const why = excessOf(found);
    return why ? { why, findings: [] } : found;
  } catch (error) {
    if (!(error instanceof InvalidManifests)) throw error;
    return { why: error.why, findings: error.findings };
  }
}

function excessOf({ rollouts, templates, trains }: Read): string | undefined {
  if (!isWithin([rollouts, templates, trains], MOST_IN_ALL)) {
    const { values, bytes } = MOST_IN_ALL;
    return `the Rollouts and templates have over the limit of ${values} values or ${bytes / 2 ** 20} MiB in all; apply fewer at a time`;
  }
  const large = [
    ...rollouts.map(({ id, spec }) => ({ what: `Rollout ${id.name}`, spec })),
    ...templates.map(({ name, spec }) => ({ what: `template ${name}`, spec })),
  ].find(({ spec }) => !isWithin(spec, { values: MOST_VALUES_EACH }));
  return large && `${large.what} has over the limit of ${MOST_VALUES_EACH} values`;
}

function faultOf({ analysis, specs, endless }: AnalysisUse): string | undefined {
  try {
    checkAgainst(analysis, specs, endless);
    return undefined;
  } catch (error) {
    if (!(error instanceof InvalidAnalysis)) throw error;
    return error.message;
  }
}

export const MANIFEST_TASKS = {
  read,
  faultOf,
  locate: ({ request, faults }: { request: Manifests; faults: readonly Fault[] }) =>
    locate(request, faults),
};
