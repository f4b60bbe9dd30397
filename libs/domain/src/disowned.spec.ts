import { describe, expect, it } from 'vitest';
import { configOf } from './decide-apply';
import type { Desk } from './testing/desk';
import { deploy, midCanary, specOf } from './testing/specs';

const roles = ({ status }: Desk) =>
  status.revisions.map(({ images, role }) => `${images[0]} ${role}`);

function disowned(desk: Desk = midCanary()): Desk {
  desk.record([
    { type: 'ObjectAdopted', uid: '1', instance: 'sluice' },
    { type: 'ObjectDisowned', why: 'it is deleted' },
  ]);
  return desk;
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
    const desk = disowned();
    expect(desk.command(applying(tag)).message).toBe('created');
    expect(roles(desk.run(100))).toEqual(expected);
  });

  it('takes over neither an abort nor a pause', () => {
    const desk = midCanary();
    desk.command({ type: 'abort' });
    desk.command({ type: 'pause' });
    disowned(desk).command(applying('v2'));
    expect(roles(desk.run(100))).toEqual(['shop:v2 canary', 'shop:v1 stable']);
  });
});

describe('a log in which that apply recorded only the spec', () => {
  function reapplied(): Desk {
    const desk = disowned();
    desk.record([{ type: 'SpecApplied', id: desk.state.id, config: configOf(specOf()) }]);
    return desk;
  }

  it('releases v2', () => {
    expect(roles(reapplied().run(100))).toEqual(['shop:v2 canary', 'shop:v1 stable']);
  });

  it('does not forget v2, which has pods, when a request for it is dropped', () => {
    const desk = reapplied();
    const freeze = { type: 'freeze', reason: 'sale' } as const;
    for (const command of [deploy('v1'), freeze, deploy('v2'), deploy('v3')]) desk.command(command);
    expect(desk.run(100).pods).toEqual({ v1: 4 });
    desk.command({ type: 'unfreeze' });
    expect(desk.run(100).pods).toEqual({ v1: 4, v3: 1 });
  });
});
