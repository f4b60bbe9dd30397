import { describe, expect, it } from 'vitest';
import { configOf } from '../rollout/decide-apply';
import type { PlannerHarness } from '../testing/planner-harness';
import { deploy, midCanary, specOf } from '../testing/specs';

const roles = ({ status }: PlannerHarness) =>
  status.revisions.map(({ images, role }) => `${images[0]} ${role}`);

function disowned(harness: PlannerHarness = midCanary()): PlannerHarness {
  harness.record([
    { type: 'ObjectAdopted', uid: '1', instance: 'sluice' },
    { type: 'ObjectDisowned', why: 'it is deleted' },
  ]);
  return harness;
}

const applying = (tag: string) =>
  ({
    type: 'apply',
    spec: JSON.parse(JSON.stringify(specOf()).replace(':v1', `:${tag}`)),
  }) as const;

describe('apply, after an object has gone in mid-release of v2', () => {
  it.each([
    ['v1', ['shop:v1 stable', 'shop:v2 old']],
    ['v2', ['shop:v2 canary', 'shop:v1 stable']],
    ['v3', ['shop:v3 canary', 'shop:v2 old', 'shop:v1 stable']],
  ])('of %s', (tag, expected) => {
    const harness = disowned();
    expect(harness.command(applying(tag)).message).toBe('created');
    expect(roles(harness.run(100))).toEqual(expected);
  });

  it('takes over neither an abort nor a pause', () => {
    const harness = midCanary();
    harness.command({ type: 'abort' });
    harness.command({ type: 'pause' });
    disowned(harness).command(applying('v2'));
    expect(roles(harness.run(100))).toEqual(['shop:v2 canary', 'shop:v1 stable']);
  });
});

describe('a log in which that apply recorded only the spec', () => {
  function reapplied(): PlannerHarness {
    const harness = disowned();
    harness.record([{ type: 'SpecApplied', id: harness.state.id, config: configOf(specOf()) }]);
    return harness;
  }

  it('releases v2', () => {
    expect(roles(reapplied().run(100))).toEqual(['shop:v2 canary', 'shop:v1 stable']);
  });

  it('does not forget v2, which has pods, when a request for it is dropped', () => {
    const harness = reapplied();
    const freeze = { type: 'freeze', reason: 'sale' } as const;
    for (const command of [deploy('v1'), freeze, deploy('v2'), deploy('v3')])
      harness.command(command);
    expect(harness.run(100).pods).toEqual({ v1: 4 });
    harness.command({ type: 'unfreeze' });
    expect(harness.run(100).pods).toEqual({ v1: 4, v3: 1 });
  });
});
