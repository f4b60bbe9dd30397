import { expect, it } from 'vitest';
import { podsWithAddress } from './evidence';

const pod = (name, revision, ip, terminating) => ({ name, revision, ips: [ip], terminating });

it('takes a failed pod for no target once a live pod has its IP', () => {
  const pods = [
    pod('failed', 'v1', '10.0.0.1', true),
    pod('stopping', 'v1', '10.0.0.2', true),
    pod('live', 'v1', '10.0.0.3', false),
    pod('new', 'v2', '10.0.0.1', false),
  ];
  const names = podsWithAddress({ seen: { pods } }, 'v1').map(({ name }) => name);
  expect(names).toEqual(['stopping', 'live']);
});
