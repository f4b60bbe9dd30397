import type { describeEvent } from '@sluice/domain';
import type { TranscriptEntry, World } from '@sluice/lab-world';

/** Seconds since `start`, as a transcript and a failure write them. */
export const secondsSince = (start: number, at: number): string => ((at - start) / 1000).toFixed(3);

export function historyLine({
  step,
  compensation,
  summary,
}: ReturnType<typeof describeEvent>): string {
  return step ? `${step}${compensation ? ' (compensation)' : ''}: ${summary}` : summary;
}

/** The controller's record and the world's changes in one order of time. */
export function interleave(
  start: number,
  world: readonly TranscriptEntry[],
  history: readonly TranscriptEntry[],
): string[] {
  const lines = [
    ...history.map((entry) => ({ ...entry, from: 'sluice' })),
    ...world.map((entry) => ({ ...entry, from: 'world ' })),
  ];
  return lines
    .sort((a, b) => a.at - b.at)
    .map(
      ({ at, from, describe }) => `${secondsSince(start, at).padStart(9)}  ${from}  ${describe()}`,
    );
}

/** What a router last said against the manifests, in brackets. Empty if none has objected. */
export function refusalIn({ transcript }: World): string {
  const refusal = transcript
    .map(({ describe }) => describe())
    .findLast((line) => / keeps its (rules|routes): /.test(line));
  return refusal ? ` (${refusal})` : '';
}
