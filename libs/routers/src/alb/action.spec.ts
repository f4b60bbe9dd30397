import { expect, it } from 'vitest';
import { formatForward, parseForward } from './action';

it("reads Argo's capitalised action, and writes it back with one weight an entry", () => {
  const forward = parseForward(
    '{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"a","ServicePort":"80","Weight":20}],' +
      '"TargetGroupStickinessConfig":{"Enabled":true,"DurationSeconds":60}}}',
  );
  expect(forward).toMatchObject({ targets: [{ serviceName: 'a', weight: 20 }], stickySeconds: 60 });
  expect(JSON.parse(formatForward(forward!)).forwardConfig.targetGroups).toEqual([
    { ServiceName: 'a', ServicePort: '80', weight: 20 },
  ]);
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
