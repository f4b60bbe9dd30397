import {
  checkDistinct,
  HASH_LABEL,
  quote,
  type Draft,
  type Named,
  type Path,
  type Report,
} from '@sluice/manifest-core';
import { SLUICE_PREFIX, TO_DEPLOYMENT } from '../annotations';
import { DEFAULTS } from '../defaults';
import type { PodTemplateFields, SelectorFields } from '../schema/pod';
import type { SpecFields } from '../schema/rollout';

type DraftLabels = Readonly<Record<string, string | undefined>>;

const TEMPLATE = ['spec', 'template'];
const SELECTOR = ['spec', 'selector'];

export function checkWorkload(spec: Draft<SpecFields>, report: Report): void {
  const { workloadRef, template, selector } = spec;
  if (workloadRef) {
    const apiVersion = workloadRef.kind === 'PodTemplate' ? 'v1' : 'apps/v1';
    if (workloadRef.kind && workloadRef.apiVersion && workloadRef.apiVersion !== apiVersion) {
      report.error(['spec', 'workloadRef', 'apiVersion'], `must be ${apiVersion}`);
    }
    if (workloadRef.kind === 'PodTemplate' && !selector) {
      report.error(SELECTOR, 'is required, since a PodTemplate has no selector to inherit');
    }
  } else if (report.readable(['spec', 'workloadRef'])) {
    if (!template) report.error(TEMPLATE, 'is required, unless there is a workloadRef');
    if (!selector) report.error(SELECTOR, 'is required, unless there is a workloadRef');
  }
  if (selector) checkSelector(selector, spec, report);
  if (template) checkTemplate(template, report);
  if (template) checkExperimentSelectors(spec, report);

  const { minReadySeconds = 0, progressDeadlineSeconds = DEFAULTS.progressDeadlineSeconds } = spec;
  if (progressDeadlineSeconds <= minReadySeconds) {
    report.error(
      ['spec', 'progressDeadlineSeconds'],
      `is ${progressDeadlineSeconds}, and must be greater than minReadySeconds (${minReadySeconds})`,
    );
  }
}

/** Sluice follows one workload beside a Rollout's own. */
export function checkSuccessor(
  { workloadRef }: Draft<SpecFields>,
  name: string | undefined,
  report: Report,
): void {
  if (name === undefined || !workloadRef) return;
  if (workloadRef.kind !== 'Deployment' || workloadRef.name !== name)
    report.error(
      ['metadata', 'annotations', TO_DEPLOYMENT],
      'must name the Deployment that is the workloadRef',
    );
}

interface Requirement {
  readonly path: Path;
  readonly key: string;
  holds(value: string | undefined): boolean;
}

function requirementsOf(selector: Draft<SelectorFields>, at: Path = SELECTOR): Requirement[] {
  const equalities = Object.entries(selector.matchLabels ?? {}).map(
    ([key, wanted]): Requirement => ({
      path: [...at, 'matchLabels', key],
      key,
      holds: (value) => value === wanted,
    }),
  );
  const expressions = (selector.matchExpressions ?? []).flatMap((term, index): Requirement[] => {
    const { key, operator, values = [] } = term ?? {};
    if (!key || !operator) return [];
    const holds = (value: string | undefined): boolean => {
      const found = value !== undefined && (values.length === 0 || values.includes(value));
      return found === (operator === 'In' || operator === 'Exists');
    };
    return [{ path: [...at, 'matchExpressions', index], key, holds }];
  });
  return [...equalities, ...expressions].filter(({ key }) => key !== HASH_LABEL);
}

/** The API server would refuse the template's ReplicaSet, in mid-release. */
function checkExperimentSelectors({ strategy, template }: Draft<SpecFields>, report: Report): void {
  strategy?.canary?.steps?.forEach((step, index) =>
    step?.experiment?.templates?.forEach((each, place) => {
      const at = [
        'spec',
        'strategy',
        'canary',
        'steps',
        index,
        'experiment',
        'templates',
        place,
        'selector',
      ];
      const own = each?.metadata?.labels ?? {};
      const labels = new Map(Object.entries({ ...template?.metadata?.labels, ...own }));
      for (const { path, key, holds } of requirementsOf(each?.selector ?? {}, at))
        if (!holds(labels.get(key)))
          report.error(
            path,
            `does not match the label ${quote(key)} of its pods; set that in the template's metadata`,
          );
    }),
  );
}

function checkSelector(
  selector: Draft<SelectorFields>,
  spec: Draft<SpecFields>,
  report: Report,
): void {
  const requirements = requirementsOf(selector);
  if (requirements.length === 0) {
    report.error(SELECTOR, `must select on at least one label other than ${HASH_LABEL}`);
  }
  const labels = new Map(Object.entries(spec.template?.metadata?.labels ?? {}));
  const roles = roleLabels(spec).map(([at, role]) => [at, new Map(Object.entries(role))] as const);
  for (const { path, key, holds } of requirements) {
    const known = spec.template && report.readable([...TEMPLATE, 'metadata', 'labels', key]);
    if (known && !holds(labels.get(key))) {
      report.error(path, `does not match the label ${quote(key)} of the pod template`);
    }
    for (const [at, role] of roles) {
      if (role.has(key) && !holds(role.get(key))) {
        report.error([...at, key], 'would take the pods out of spec.selector');
      }
    }
  }
}

/** The labels that pods carry only while they have a role. */
function roleLabels({ strategy }: Draft<SpecFields>): [Path, DraftLabels][] {
  const { canary, blueGreen } = strategy ?? {};
  const roles = [
    ['canary', 'stableMetadata', canary?.stableMetadata],
    ['canary', 'canaryMetadata', canary?.canaryMetadata],
    ['blueGreen', 'activeMetadata', blueGreen?.activeMetadata],
    ['blueGreen', 'previewMetadata', blueGreen?.previewMetadata],
  ] as const;
  return roles.map(([kind, role, metadata]) => [
    ['spec', 'strategy', kind, role, 'labels'],
    metadata?.labels ?? {},
  ]);
}

/** Keeps a manifest from setting the marks by which Sluice tells pods apart. */
export function checkReservedKeys(spec: Draft<SpecFields>, report: Report): void {
  const { labels = {}, annotations = {} } = spec.template?.metadata ?? {};
  const maps: [Path, DraftLabels][] = [
    [[...TEMPLATE, 'metadata', 'labels'], labels],
    [[...TEMPLATE, 'metadata', 'annotations'], annotations],
    ...roleLabels(spec),
  ];
  for (const [path, map] of maps) {
    for (const key of Object.keys(map).filter((name) => name.startsWith(SLUICE_PREFIX))) {
      report.error([...path, key], "is reserved: settings go in the Rollout's own annotations");
    }
  }
  for (const [path, role] of roleLabels(spec)) {
    if (HASH_LABEL in role) report.error([...path, HASH_LABEL], 'is reserved: Sluice sets it');
  }
}

function checkTemplate({ spec: pod }: Draft<PodTemplateFields>, report: Report): void {
  const at = [...TEMPLATE, 'spec'];
  const containers = (['initContainers', 'containers'] as const).flatMap((list) =>
    (pod?.[list] ?? []).flatMap((container, index) => ({
      path: [...at, list, index],
      container,
    })),
  );
  const names = containers.map(({ path, container }): Named => [
    [...path, 'name'],
    container?.name,
  ]);
  checkDistinct(names, 'each container needs its own name', report);

  const volumes = (pod?.volumes ?? []).flatMap((volume, index): Named[] => [
    [[...at, 'volumes', index, 'name'], volume?.name],
  ]);
  checkDistinct(volumes, 'each volume needs its own name', report);
  if (!report.readable([...at, 'volumes'])) return;
  const declared = new Set(volumes.map(([, name]) => name));
  for (const { path, container } of containers) {
    container?.volumeMounts?.forEach((mount, index) => {
      if (!mount?.name || declared.has(mount.name)) return;
      const message = `the pod has no volume ${quote(mount.name)}`;
      report.error([...path, 'volumeMounts', index, 'name'], message);
    });
  }
}
