import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Figure {
  readonly name: string;
  readonly value: number;
  readonly unit: string;
  /** Both are absent if it is given only for comparison. */
  readonly target?: string;
  readonly met?: boolean;
}

export function figure(name: string, value: number, unit = ''): Figure {
  return {
    name,
    value: Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)),
    unit,
  };
}

export function atMost(limit: number, name: string, value: number, unit = ''): Figure {
  return { ...figure(name, value, unit), target: `at most ${limit}`, met: value <= limit };
}

export function atLeast(limit: number, name: string, value: number, unit = ''): Figure {
  return { ...figure(name, value, unit), target: `at least ${limit}`, met: value >= limit };
}

/** By nearest rank. */
export function percentile(samples: readonly number[], percent: number): number {
  const rank = Math.ceil((samples.length * percent) / 100);
  return samples.toSorted((a, b) => a - b)[rank - 1] ?? NaN;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianMs(times: number, work: () => Promise<unknown>): Promise<number> {
  const samples = [];
  while (samples.length < times) samples.push(await timed(work));
  return percentile(samples, 50);
}

export const range = (count: number): number[] => Array.from({ length: count }, (_, n) => n);

/** Calls `work` for each item, `width` at a time. After a failure it begins no more. */
export async function inParallel<Item>(
  width: number,
  items: readonly Item[],
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  const left = (function* (): Generator<Item> {
    yield* items;
  })();
  await Promise.all(
    range(width).map(async () => {
      for (const item of left) await work(item);
    }),
  );
}

export async function until(
  what: string,
  holds: () => Promise<boolean>,
  withinMs = 1_800_000,
): Promise<void> {
  for (
    const deadline = Date.now() + withinMs;
    !(await holds());
    await sleep(200, undefined, { ref: false })
  )
    if (Date.now() > deadline)
      throw new Error(`after ${withinMs / 1000} s, it is not so that ${what}`);
}

// Processes are measured through Linux's /proc.

const TICK_MS = 10;

function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    // It has ended since it was listed, and its parent has been charged for it.
    return '';
  }
}

function statOf(pid: number): number[] {
  return procFile(pid, 'stat')
    .replace(/^.*\) /s, '')
    .split(' ')
    .map(Number);
}

/** A process and its descendants: Postgres forks, and a peer may be the child of a shell. */
function familyOf(pid: number): number[] {
  const all = readdirSync('/proc').map(Number).filter(Number.isInteger);
  const parents = new Map(all.map((each) => [each, statOf(each)[1]]));
  const family = [pid];
  for (const member of family) family.push(...all.filter((each) => parents.get(each) === member));
  return family;
}

const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

/** The processor time of a process and its descendants, past and present. */
export function cpuMs(pid: number): number {
  return TICK_MS * sum(familyOf(pid).flatMap((each) => statOf(each).slice(11, 15)));
}

function statusMb(pid: number, field: string): number {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(procFile(pid, 'status'))?.[1] ?? 0) / 1024;
}

export const residentMb = (pid: number): number => statusMb(pid, 'VmRSS');

/** The most that has been resident at any moment. */
export const peakMb = (pid: number): number => statusMb(pid, 'VmHWM');

export const familyMb = (pid: number): number => sum(familyOf(pid).map(residentMb));
