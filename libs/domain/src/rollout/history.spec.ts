import { describe, expect, it } from 'vitest';
import type { PlannerHarness } from '../testing/planner-harness';
import { deploy, serving, type Overrides } from '../testing/specs';
import type { Command } from './commands';
import { displayNameOf } from './display-name';

/** Each word is a command, or the tag of an image to release. */
function after(story: string, settings: Overrides['settings'] = {}): PlannerHarness {
  const harness = serving({
    settings: { settleMs: 1000, scaleDownDelayMs: 0, abortScaleDownDelayMs: 0, ...settings },
  });
  for (const word of story.split(' ')) {
    harness.command(word.startsWith('v') ? deploy(word) : ({ type: word } as Command));
    harness.run(10);
  }
  return harness;
}

/** As a Rollout object's adoption finds these revisions, of which the last is stable. */
function adopt(harness: PlannerHarness): PlannerHarness {
  const revisions = Object.values(harness.state.revisions).map(({ hash, number, template }) => ({
    hash,
    number,
    template,
    replicas: 0,
  }));
  const found = { epoch: 100, replicas: 4, stable: revisions.at(-1)?.hash, revisions };
  harness.record([{ type: 'ObjectAdopted', uid: '1', instance: 'sluice', found }]);
  return harness;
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
    const harness = after(story);
    expect(harness.status.undoTo).toBe(number);
    expect(harness.command({ type: 'undo' }).message).toBe(
      `going back to ${tag}, which was revision ${number}`,
    );
    expect(harness.status.revisions[0]?.images).toEqual([`shop:${tag}`]);
  });

  it('is refused when the others were only tried', () => {
    const harness = after('v2 abort undo');
    expect(harness.status.undoTo).toBeUndefined();
    expect(harness.command({ type: 'undo' })).toMatchObject({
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

describe('rollback', () => {
  const stableOf = ({ state }: PlannerHarness) =>
    displayNameOf(state, state.revisions[state.stable]);

  it.each([
    ['v2 rollback', 'v1'],
    ['v2 abort rollback', 'v1'],
    ['v2 promote rollback', 'v1'],
    ['v2 promote v3 rollback', 'v2'],
    ['v2 abort v3 promote rollback', 'v1'],
    // It hurries an undo, even one that has been aborted.
    ['v2 promote undo rollback', 'v1'],
    ['v2 promote undo abort rollback', 'v1'],
    // Two people answer one alarm.
    ['v2 promote v3 rollback rollback', 'v2'],
    ['v2 promote v3 promote rollback rollback', 'v2'],
    // It never returns to what was gone back from.
    ['v2 promote undo promote rollback', 'v1'],
    ['v2 promote rollback v3 promote rollback', 'v1'],
  ])('after "%s" leaves %s stable, and nothing else wanted', (story, tag) => {
    const harness = after(story);
    expect(stableOf(harness)).toBe(tag);
    expect(harness.state.requested).toBe(harness.state.stable);
  });

  it('goes further back by number, and never to a revision that has not passed its steps', () => {
    const harness = after('v2 promote v3 abort v4 promote rollback');
    expect(harness.command({ type: 'rollback', toRevision: 3 })).toMatchObject({
      result: 'refused',
      message: 'revision 3 is not known to have been stable; name one of 1 (v1)',
    });
    harness.command({ type: 'rollback', toRevision: 1 });
    expect(stableOf(harness)).toBe('v1');
  });

  it.each([
    ['v2 promote rollback', 'it is on v1 already'],
    ['v2 promote v3 promote rollback', 'it is on v2 already; name one of 1 (v1) to go further'],
  ])('after "%s" does not suggest the revision that was left', (story, message) => {
    expect(after(story).command({ type: 'rollback' })).toMatchObject({ message });
  });

  it('leaves the stable revision too, if a freeze holds back the only newer one', () => {
    const harness = after('v2 promote');
    harness.command({ type: 'freeze', reason: 'the sale' });
    harness.command(deploy('v3'));
    harness.command({ type: 'rollback' });
    expect([stableOf(harness), harness.state.waiting]).toEqual(['v1', undefined]);
  });

  it('says that the stable revision stays, if the release was aborted already', () => {
    expect(after('v2 promote v3 abort').command({ type: 'rollback' })).toMatchObject({
      message: 'v3 is withdrawn, and v2 stays stable; name one of 1 (v1) to go further',
    });
  });

  it('takes a revision out of the rollback window', () => {
    const { state } = after('v2 promote rollback v3 promote v2', { rollbackWindow: 5 });
    expect(state.release.steps).not.toEqual([]);
  });
});
