import type { KubeObject } from '@sluice/kubernetes';
import { expect, it } from 'vitest';
import { MAX_WEIGHT, OtherBackends, type Proportion } from './other-backends';

/** A route with one weighted list, which is read anew for each write. */
function route(list: Proportion, annotations: object = {}) {
  return {
    list,
    write(lanes: number) {
      const object = { metadata: { annotations } } as KubeObject;
      const id = { namespace: 'lab', name: 'shop' };
      const backends = new OtherBackends(object, id, [list], MAX_WEIGHT.alb);
      const others = [...backends.beside(lanes, 0)];
      return route({ lanes, others }, JSON.parse(JSON.stringify(backends.annotation)));
    },
    edit: (others: number[]) => route({ ...list, others }, annotations),
  };
}

it.each([
  ['keeps each share', { lanes: 80, others: [16, 4, 0] }, [20, 5, 0]],
  ['rounds no share to nothing', { lanes: 999, others: [1] }, [1]],
  ['stays within the largest weight', { lanes: 1, others: [50, 25] }, [999, 500]],
  ['turns the others down when the lanes take over', { lanes: 0, others: [100] }, [0]],
])('%s', (_what, list, others) => {
  expect(route(list).write(100).list.others).toEqual(others);
});

it('leaves the others alone while the lanes have no weight', () => {
  expect(route({ lanes: 0, others: [7] }).write(0).list.others).toEqual([7]);
});

it('lets neither rounding nor the largest weight move a share over many writes', () => {
  const totals = [...Array.from({ length: 100 }, (_, mark) => 100 + mark), 900, 100];
  const last = totals.reduce(
    (now, lanes) => now.write(lanes),
    route({ lanes: 50, others: [5, 99] }),
  );
  expect(last.list.others).toEqual([10, 198]);
});

it("takes a user's edit as the new share", () => {
  const edited = route({ lanes: 100, others: [25] })
    .write(200)
    .edit([10]);
  expect(edited.write(100).list.others).toEqual([5]);
});

it('ignores an annotation that it cannot read', () => {
  const broken = route({ lanes: 50, others: [10] }, { 'shares.sluice/shop': '[{' });
  expect(broken.write(100).list.others).toEqual([20]);
});
