import { describe, expect, it } from 'vitest';
import type { Command } from './commands';
import type { Desk } from './testing/desk';
import { deploy, serving, type Overrides } from './testing/specs';

/** Each word is a command, or the tag of an image to release. */
function after(story: string, settings: Overrides['settings'] = {}): Desk {
  const desk = serving({
    settings: { settleMs: 1000, scaleDownDelayMs: 0, abortScaleDownDelayMs: 0, ...settings },
  });
  for (const word of story.split(' ')) {
    desk.command(word.startsWith('v') ? deploy(word) : ({ type: word } as Command));
    desk.run(10);
  }
  return desk;
}

/** As a Rollout object's adoption finds these revisions, of which the last is stable. */
function adopt(desk: Desk): Desk {
  const revisions = Object.values(desk.state.revisions).map(({ hash, number, template }) => ({
    hash,
    number,
    template,
    replicas: 0,
  }));
  const found = { epoch: 100, replicas: 4, stable: revisions.at(-1)?.hash, revisions };
  desk.record([{ type: 'ObjectAdopted', uid: '1', instance: 'sluice', found }]);
  return desk;
}

describe('undo with no revision', () => {
  it.each([
    ['v2', 'v1', 1],
    ['v2 v3', 'v1', 1],
    ['v2 abort v3 abort', 'v1', 1],
    ['v2 promote v3', 'v2', 2],
    ['v2 abort v3 promote', 'v1', 1],
    ['v2 v3 promote', 'v1', 1],
    ['v2 promote v3 abort undo', 'v1', 1],
    ['v2 promote undo promote', 'v2', 2],
    ['v2 promote v3 promote v1 abort undo', 'v2', 2],
    ['v2 promote v1 abort undo', 'v1', 3],
  ])('after "%s" goes to %s', (story, tag, number) => {
    const desk = after(story);
    expect(desk.status.undoTo).toBe(number);
    expect(desk.command({ type: 'undo' }).message).toBe(
      `going back to ${tag}, which was revision ${number}`,
    );
    expect(desk.status.revisions[0]?.images).toEqual([`shop:${tag}`]);
  });

  it('is refused when the others were only tried', () => {
    const desk = after('v2 abort undo');
    expect(desk.status.undoTo).toBeUndefined();
    expect(desk.command({ type: 'undo' })).toMatchObject({
      result: 'refused',
      message: 'no earlier revision is known to have been stable; name one of 2 (v2)',
    });
  });

  it('still has its revision after more failed tries than the history holds', () => {
    const { status } = after('v2 promote v3 v4 v5 abort undo', { revisionHistoryLimit: 1 });
    const kept = status.revisions.map(({ images }) => images[0]);
    // The idle lane still selects v5.
    expect(kept).toEqual(['shop:v2', 'shop:v5', 'shop:v1']);
    expect(status.undoTo).toBe(1);
  });

  it('goes by the log after an adoption, and not by the numbers of the ReplicaSets', () => {
    expect(adopt(after('v2 abort v3 promote')).status.undoTo).toBe(1);
    expect(adopt(after('v2 v3')).status.undoTo).toBe(1);
  });
});

describe('a rollback window of 1', () => {
  it.each([
    ['v2 promote v1', 'Healthy'],
    ['v2 abort v3 v4 promote v1', 'Healthy'],
    ['v2 promote v3 promote v1', 'Paused'],
    ['v2 abort v3 promote v2', 'Paused'],
    ['v2 promote v1 v2', 'Paused'],
    ['v2 promote freeze v1 abort unfreeze retry', 'Healthy'],
  ])('after "%s" is %s', (story, phase) => {
    expect(after(story, { rollbackWindow: 1 }).status.phase).toBe(phase);
  });
});
