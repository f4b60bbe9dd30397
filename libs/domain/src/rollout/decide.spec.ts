import { describe, expect, it } from 'vitest';
import { PlannerHarness } from '../testing/planner-harness';
import { deploy, midCanary, serving, specOf } from '../testing/specs';
import type { Command } from './commands';

const after = (harness: PlannerHarness, ...commands: Command[]) => {
  for (const command of commands) harness.command(command);
  return harness;
};

const STATES = {
  first: () => after(new PlannerHarness(), { type: 'apply', spec: specOf() }),
  healthy: () => serving(),
  canary: () => midCanary(),
  draining: () => after(midCanary(), deploy('v3')),
  aborted: () => after(midCanary(), { type: 'abort' }),
  removing: () => after(midCanary(), { type: 'remove' }),
};

describe('every command has a result in every state, and leaves an event', () => {
  const [yes, same, no] = ['accepted', 'unchanged', 'refused'];
  it.each<[Command, string[]]>([
    [deploy('v9'), [yes, yes, yes, yes, yes, no]],
    [{ type: 'scale', replicas: 8 }, [yes, yes, yes, yes, yes, yes]],
    [{ type: 'scale', replicas: 4 }, [same, same, same, same, same, same]],
    [{ type: 'promote' }, [same, same, yes, same, no, no]],
    [{ type: 'promoteFull' }, [yes, same, yes, yes, yes, no]],
    [{ type: 'pause' }, [yes, yes, yes, yes, yes, no]],
    [{ type: 'resume' }, [same, same, same, same, same, no]],
    [{ type: 'abort' }, [no, same, yes, yes, same, no]],
    [{ type: 'retry' }, [same, same, same, same, yes, no]],
    [{ type: 'undo' }, [no, no, yes, yes, yes, no]],
    [{ type: 'remove' }, [yes, yes, yes, yes, yes, same]],
  ])('%o', (command, expected) => {
    const results = Object.values(STATES).map((create) => {
      const harness = create();
      const { version } = harness.state;
      const { result } = harness.command(command);
      expect(harness.state.version).toBeGreaterThan(version);
      return result;
    });
    expect(results).toEqual(expected);
  });
});

describe('a newer image in mid-release', () => {
  const roles = (harness: PlannerHarness) =>
    Object.fromEntries(
      harness.run(100).status.revisions.map(({ images, role }) => [images[0], role]),
    );

  it('supersedes, and of several the newest wins', () => {
    const harness = after(midCanary(), deploy('v3'), deploy('v4'));
    expect(roles(harness)).toEqual({ 'shop:v1': 'stable', 'shop:v2': 'old', 'shop:v4': 'canary' });
  });

  it('queues until the release has ended', () => {
    const harness = after(midCanary({ settings: { onNewRevision: 'queue' } }), deploy('v3'));
    expect(roles(harness)).toEqual({
      'shop:v1': 'stable',
      'shop:v2': 'canary',
      'shop:v3': 'waiting',
    });
    harness.command({ type: 'promote' });
    expect(roles(harness)).toEqual({ 'shop:v1': 'old', 'shop:v2': 'stable', 'shop:v3': 'canary' });
  });

  it('is rejected, though the way back to stable never is', () => {
    const harness = midCanary({ settings: { onNewRevision: 'reject' } });
    expect(harness.command(deploy('v3'))).toMatchObject({ result: 'refused', code: 'conflict' });
    expect(harness.command({ type: 'undo' }).result).toBe('accepted');
    expect(harness.run(100).pods).toEqual({ v1: 4 });
  });
});

describe('refusals name their cause', () => {
  it('an unknown rollout', () => {
    expect(new PlannerHarness().command({ type: 'abort' }).message).toBe(
      'there is no rollout shop/shop',
    );
  });

  it.each<[Command, string]>([
    [
      { type: 'setImage', container: 'web', image: 'x' },
      'there is no container "web"; it has shop',
    ],
    [{ type: 'undo', toRevision: 7 }, 'there is no revision 7; it has 2, 1'],
  ])('%o', (command, message) => {
    expect(midCanary().command(command)).toEqual({ result: 'refused', code: 'invalid', message });
  });
});

it('applying a spec without replicas keeps what an autoscaler set', () => {
  const harness = after(serving(), { type: 'scale', replicas: 9 });
  expect(harness.command({ type: 'apply', spec: specOf({ replicas: undefined }) }).result).toBe(
    'unchanged',
  );
  expect(harness.state.replicas).toBe(9);
});

it('resume lifts a manual pause, and leaves a pause step to be promoted', () => {
  const harness = after(midCanary(), { type: 'pause' });
  expect(harness.command({ type: 'resume' }).message).toBe(
    'resumed; the release still waits for a promotion',
  );
  expect(harness.run(30).status).toMatchObject({ paused: false, phase: 'Paused', currentStep: 1 });
});
