// Gates as people write them. One form serves a Rollout's annotation, a stage and the installation's config.
import { inCluster, type DeclaredGate, type GatePolicy, type TimeWindow } from '@sluice/domain';
import {
  between,
  checkDistinct,
  defined,
  dnsLabel,
  duration,
  exactlyOne,
  fields,
  formatField,
  parseDuration,
  Report,
  type Named,
  type Path,
} from '@sluice/manifest-core';
import { z } from 'zod';
import { LIMITS } from '../limits';
import { readEmbedded } from '../notifications/embedded-yaml';
import { validate } from '../schema/validate';
import { parsePattern, rolloutPattern } from './rollout-pattern';

const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];

/** `Mon-Thu,Sat`. A range may go round the end of the week. */
function parseDays(text: string): readonly number[] | undefined {
  const days = new Set<number>();
  for (const range of text.toLowerCase().split(',')) {
    const [first = -1, last = first, ...rest] = range
      .split('-')
      .map((day) => DAYS.indexOf(day.trim()));
    if (first < 0 || last < 0 || rest.length > 0) return undefined;
    for (let offset = 0; offset <= (last - first + 7) % 7; offset++) days.add((first + offset) % 7);
  }
  return [...days].sort();
}

function parseHours(text: string): Pick<TimeWindow, 'from' | 'to'> | undefined {
  const [from, to, ...rest] = text.split('-').map((time) => {
    const [, hours, minutes] = /^\s*(\d\d?):([0-5]\d)\s*$/.exec(time) ?? [];
    return Number(hours) * 60 + Number(minutes);
  });
  const isValid =
    from !== undefined && to !== undefined && from < 1440 && to <= 1440 && from !== to;
  return isValid && rest.length === 0 ? { from, to } : undefined;
}

function isTimeZone(timeZone: string): boolean {
  try {
    return !!new Intl.DateTimeFormat('en', { timeZone });
  } catch {
    return false;
  }
}

const window = fields({
  days: z.string().refine(parseDays, 'must list days, as in Mon-Thu,Sat').optional(),
  hours: z.string().refine(parseHours, 'must be two different times, as in 09:00-17:00').optional(),
  timeZone: z.string().refine(isTimeZone, 'must be a time zone, such as Europe/Berlin or UTC'),
});

const common = {
  name: dnsLabel,
  windows: z.array(window).min(1, 'must have a window').max(LIMITS.gates).optional(),
  approvals: between(1, 10).optional(),
  after: rolloutPattern('namespace', 'name').optional(),
  soak: duration.optional(),
};
const before = z
  .custom<number | 'promotion'>(
    (value) => value === 'promotion' || between(1, 10_000).safeParse(value).success,
    'must be the number of a step, from 1, or promotion',
  )
  .optional();
const noCap = z
  .never("a cap is shared, so it belongs under gates in the server's config")
  .optional();
const KINDS = ['windows', 'approvals', 'after'];

function listOf<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item).max(LIMITS.gates, `must have at most ${LIMITS.gates} gates`);
}

export const stageGates = listOf(
  fields({ ...common, after: rolloutPattern().optional(), cap: noCap }).check(exactlyOne(...KINDS)),
);
const ownGates = listOf(fields({ ...common, before, cap: noCap }).check(exactlyOne(...KINDS)));
const installationGate = fields({
  ...common,
  before,
  cap: fields({
    releases: between(1, 100_000),
    per: z.enum(['namespace', 'cluster', 'installation']),
  }).optional(),
  rollouts: z
    .array(rolloutPattern('cluster', 'namespace', 'name'))
    .min(1, 'must name a rollout; leave it out for all')
    .optional(),
}).check(exactlyOne(...KINDS, 'cap'));

type GateFields = z.infer<typeof installationGate>;

export function toGates(all: readonly GateFields[], at: Path, report: Report): DeclaredGate[] {
  const names = all.map(({ name }, index): Named => [[...at, index, 'name'], name]);
  checkDistinct(names, 'each gate needs its own name', report);
  all.forEach(({ soak, after, cap, before }, index) => {
    if (soak !== undefined && !after) report.error([...at, index, 'soak'], 'needs after');
    if (cap && before)
      report.error([...at, index, 'before'], 'a cap holds only the start of a release');
  });
  return all.map(toGate);
}

function toGate({
  name,
  before,
  windows,
  approvals,
  cap,
  after = '',
  soak = 0,
}: GateFields): DeclaredGate {
  const placed = defined({ name, before });
  if (approvals) return { ...placed, kind: 'approval', approvals };
  if (cap) return { ...placed, kind: 'cap', limit: cap.releases, per: cap.per };
  if (windows) {
    const toWindow = ({
      days = 'Mon-Sun',
      hours = '',
      timeZone,
    }: z.infer<typeof window>): TimeWindow => ({
      days: parseDays(days) ?? [],
      ...(parseHours(hours) ?? { from: 0, to: 1440 }),
      timeZone,
    });
    return { ...placed, kind: 'window', windows: windows.map(toWindow) };
  }
  const { cluster, ...rest } = parsePattern(after) ?? {};
  const upstream = { ...inCluster(cluster), ...rest };
  return { ...placed, kind: 'dependency', upstream, soakMs: parseDuration(soak) ?? 0 };
}

/** The YAML in an annotation. Its faults are reported at `at`, each with its place within. */
export function readOwnGates(text: string, at: Path, report: Report): DeclaredGate[] | undefined {
  const { value, fault } = readEmbedded(text, z.unknown());
  const inner = new Report();
  if (fault) inner.error([], fault);
  const { whole = [] } = fault ? {} : validate(ownGates, value ?? [], inner);
  const gates = toGates(whole, [], inner);
  for (const { path, message } of inner.remarks)
    report.error(at, [formatField(path), message].filter(Boolean).join(': '));
  return gates.length > 0 ? gates : undefined;
}

/** The list `gates` of the server's config. */
export function readGatePolicies(value: unknown, report: Report): readonly GatePolicy[] {
  const { whole } = validate(
    fields({ gates: z.array(installationGate).max(1000) }),
    { gates: value },
    report,
  );
  return toGates(whole?.gates ?? [], ['gates'], report).map((gate, index) => ({
    gate,
    selectors: (whole?.gates[index]?.rollouts ?? []).flatMap((text) => parsePattern(text) ?? []),
  }));
}
