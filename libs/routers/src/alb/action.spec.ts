import { expect, it } from 'vitest';
import { formatForward, parseForward } from './action';

it("reads Argo's capitalised action, and writes it back with one weight an entry", () => {
  const forward = parseForward(
    '{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"a","ServicePort":"80","Weight":20}],' +
      '"TargetGroupStickinessConfig":{"Enabled":true,"DurationSeconds":60}}}',
  );
  expect(forward).toMatchObject({ targets: [{ serviceName: 'a', weight: 20 }], stickySeconds: 60 });
  expect(JSON.parse(formatForward(forward!)).ForwardConfig.TargetGroups).toEqual([
    { ServiceName: 'a', ServicePort: '80', Weight: 20 },
  ]);
});

it('keeps an action that says the same in another spelling and order, and no other', () => {
  const found =
    '{"type":"forward","forwardConfig":{"targetGroups":[{"serviceName":"a","servicePort":"80","weight":100},' +
    '{"serviceName":"b","servicePort":"80","weight":0}]}}';
  const format = (b, a, ServicePort = '80') => {
    const targets = Object.entries({ b, a }).map(([ServiceName, weight]) => ({
      weight,
      entry: { ServiceName, ServicePort },
    }));
    return formatForward({ targets, stickySeconds: 0 }, found);
  };
  expect(format(0, 100)).toBe(found);
  expect(format(0, 100, '81')).not.toBe(found);
  expect(format(100, 0)).toBe(
    '{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"b","ServicePort":"80","Weight":100},' +
      '{"ServiceName":"a","ServicePort":"80","Weight":0}]}}',
  );
});

it('gives a lone target without a weight all the traffic', () => {
  expect(parseForward('{"type":"forward","targetGroupARN":"arn"}')?.targets).toEqual([
    { weight: 1, entry: { targetGroupARN: 'arn' } },
  ]);
});

it.each([undefined, '', '{', '[]', '{"type":"redirect"}', '{"type":"Forward"}'])(
  '%s forwards nowhere',
  (text) => {
    expect(parseForward(text)).toBeUndefined();
  },
);
