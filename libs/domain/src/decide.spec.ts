import { describe, expect, it } from 'vitest';
import type { Command } from './commands';
import { Desk } from './testing/desk';
import { deploy, midCanary, serving, specOf } from './testing/specs';

const after = (desk: Desk, ...commands: Command[]) => {
  for (const command of commands) desk.command(command);
  return desk;
};

const STATES = {
  first: () => after(new Desk(), { type: 'apply', spec: specOf() }),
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
      const desk = create();
      const { version } = desk.state;
      const { result } = desk.command(command);
      expect(desk.state.version).toBeGreaterThan(version);
      return result;
    });
    expect(results).toEqual(expected);
  });
});

describe('a newer image in mid-release', () => {
  const roles = (desk: Desk) =>
    Object.fromEntries(desk.run(100).status.revisions.map(({ images, role }) => [images[0], role]));

  it('supersedes, and of several the newest wins', () => {
    const desk = after(midCanary(), deploy('v3'), deploy('v4'));
    expect(roles(desk)).toEqual({ 'shop:v1': 'stable', 'shop:v2': 'old', 'shop:v4': 'canary' });
  });

  it('queues until the release has ended', () => {
    const desk = after(midCanary({ settings: { onNewRevision: 'queue' } }), deploy('v3'));
    expect(roles(desk)).toEqual({ 'shop:v1': 'stable', 'shop:v2': 'canary', 'shop:v3': 'waiting' });
    desk.command({ type: 'promote' });
    expect(roles(desk)).toEqual({ 'shop:v1': 'old', 'shop:v2': 'stable', 'shop:v3': 'canary' });
  });

  it('is rejected, though the way back to stable never is', () => {
    const desk = midCanary({ settings: { onNewRevision: 'reject' } });
    expect(desk.command(deploy('v3'))).toMatchObject({ result: 'refused', code: 'conflict' });
    expect(desk.command({ type: 'undo' }).result).toBe('accepted');
    expect(desk.run(100).pods).toEqual({ v1: 4 });
  });
});

describe('refusals name their cause', () => {
  it('an unknown rollout', () => {
    expect(new Desk().command({ type: 'abort' }).message).toBe('there is no rollout shop/shop');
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
  const desk = after(serving(), { type: 'scale', replicas: 9 });
  expect(desk.command({ type: 'apply', spec: specOf({ replicas: undefined }) }).result).toBe(
    'unchanged',
  );
  expect(desk.state.replicas).toBe(9);
});

it('resume lifts a manual pause, and leaves a pause step to be promoted', () => {
  const desk = after(midCanary(), { type: 'pause' });
  expect(desk.command({ type: 'resume' }).message).toBe(
    'resumed; the release still waits for a promotion',
  );
  expect(desk.run(30).status).toMatchObject({ paused: false, phase: 'Paused', currentStep: 1 });
});
