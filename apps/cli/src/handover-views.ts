// The readiness report, and what came of a handover. Objects are grouped by what is true of them.
import type { HandoverItem } from '@sluice/client';

interface Mode {
  readonly dryRun?: boolean;
  readonly toDeployment?: boolean;
}

type Item = Omit<HandoverItem, 'blockers'>;
type Finding = HandoverItem['blockers'][number];

const WIDTH = 100;
/** Of the objects that need nobody's attention, no more are named in one place. */
const MOST_NAMED = 6;
const IN_GIT = 'Argo CD tracks these, so commit the patches that were written for them';

const nameOf = ({ namespace, name }: Item): string => `${namespace}/${name}`;
const sentenceOf = ({ summary, detail }: Finding): string =>
  detail ? `${summary} (${detail})` : summary;

export function objectView(item: Item, { dryRun, toDeployment }: Mode): string[] {
  const { name, namespace, message, result, differences } = item;
  const lines = differences.map((each) => `  ${sentenceOf(each)}`);
  const next = `Delete the Rollout once "sluice status ${name} -n ${namespace}${item.cluster ? ` --cluster ${item.cluster}` : ''}" says that the Deployment has taken over.`;
  return [
    `rollout '${name}' ${message}`,
    ...(result === 'needs-commit' ? ['Argo CD tracks it, so only a commit can move it.'] : []),
    ...(lines.length > 0 ? ['What will behave differently:', ...lines] : []),
    ...(toDeployment && !dryRun ? [next] : []),
  ];
}

export function fleetView(items: readonly HandoverItem[], { dryRun }: Mode): string[] {
  const named = (result: Item['result']): string[] =>
    items.filter((each) => each.result === result).map(nameOf);
  const [ready, tracked] = [named('accepted'), named('needs-commit')];
  const moving = ready.length + tracked.length;
  const blocked = grouped(items, 'blockers').flatMap(([summary, details]) => [
    `  ${summary} (${countOf(details)})`,
    ...[...details].flatMap(([detail, names]) => wrapped(names, detail && `: ${detail}`)),
  ]);
  const differences = grouped(items, 'differences').flatMap(([summary, details]) => {
    const count = countOf(details);
    if (count === moving && details.has('')) return [`  ${summary} (all ${count})`];
    const names = [...details].flatMap(([detail, some]) =>
      some.map((name) => (detail ? `${name} (${detail})` : name)),
    );
    return [`  ${summary} (${count})`, ...wrapped(few(names))];
  });
  return [
    ...section('Ready', dryRun ? wrapped(few(ready)) : []),
    ...section(IN_GIT, wrapped(few(tracked))),
    ...section('What will behave differently', differences),
    ...section(dryRun ? 'Blocked' : 'Failed', blocked),
  ];
}

export function summaryOf(items: readonly Item[], verb: 'adopt' | 'disown', mode: Mode): string {
  const done = mode.toDeployment ? 'being handed over' : `${verb}ed`;
  const words = {
    accepted: mode.dryRun ? 'ready' : done,
    'needs-commit': 'to commit',
    unchanged: 'unchanged',
    blocked: mode.dryRun ? 'blocked' : 'failed',
  };
  const parts = Object.entries(words).map(
    ([result, word]) => `${items.filter((each) => each.result === result).length} ${word}`,
  );
  return `${parts.join(', ')}${mode.dryRun ? ' (dry run)' : ''}`;
}

/** The names of the objects, by a finding's detail, which is empty for none. */
type Details = Map<string, string[]>;

function countOf(details: Details): number {
  return new Set([...details.values()].flat()).size;
}

/** By summary, the commonest first. */
function grouped(
  items: readonly HandoverItem[],
  field: 'blockers' | 'differences',
): [string, Details][] {
  const groups = new Map<string, Details>();
  for (const item of items) {
    for (const { summary, detail = '' } of item[field]) {
      const details = groups.get(summary) ?? new Map<string, string[]>();
      groups.set(summary, details.set(detail, [...(details.get(detail) ?? []), nameOf(item)]));
    }
  }
  return [...groups].sort(([, a], [, b]) => countOf(b) - countOf(a));
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [`${title}:`, ...lines, ''] : [];
}

function few(names: readonly string[]): readonly string[] {
  const more = names.length - MOST_NAMED;
  return more > 1 ? [...names.slice(0, MOST_NAMED), `and ${more} more`] : names;
}

function wrapped(names: readonly string[], ending = ''): string[] {
  const lines: string[] = [];
  for (const [index, name] of names.entries()) {
    const word = name + (index < names.length - 1 ? ',' : ending);
    const last = lines.at(-1);
    if (last && last.length + word.length < WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(`    ${word}`);
  }
  return lines;
}
