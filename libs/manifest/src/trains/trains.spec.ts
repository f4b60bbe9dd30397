import { Report } from '@sluice/manifest-core';
import { expect, it } from 'vitest';
import { formatFinding } from '../findings';
import { readManifests } from '../read-manifest';
import { readGatePolicies } from './gates';

const rollout = (name, gates = '[]') => `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: ${name}
  namespace: shop
  annotations: { sluice/gates: '${gates}' }
spec:
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec: { containers: [{ name: app, image: "${name}:v1" }] }
  strategy: { canary: {} }`;
const train = (...stages) => `apiVersion: sluice/v1
kind: Train
metadata: { name: shop }
spec:
  stages:
${stages.map((stage, index) => `    - { name: s${index}, ${stage} }`).join('\n')}`;
const read = (...texts) => readManifests([{ file: 'f', text: texts.join('\n---\n') }]);
const errors = (...texts) =>
  read(...texts)
    .findings.filter(({ severity }) => severity === 'error')
    .map(formatFinding);

it('reads each kind of gate', () => {
  const gates = `[{name: a, windows: [{days: "Fri-Mon, Wed", hours: 22:00-6:30, timeZone: Asia/Tokyo}, {timeZone: UTC}]},
    {name: b, approvals: 2, before: promotion}, {name: c, after: "staging:*/*", soak: 1h, before: 2}]`;
  expect(read(rollout('api', gates)).rollouts[0].spec.settings.gates).toEqual([
    {
      name: 'a',
      kind: 'window',
      windows: [
        { days: [0, 2, 4, 5, 6], from: 1320, to: 390, timeZone: 'Asia/Tokyo' },
        { days: [0, 1, 2, 3, 4, 5, 6], from: 0, to: 1440, timeZone: 'UTC' },
      ],
    },
    { name: 'b', kind: 'approval', approvals: 2, before: 'promotion' },
    {
      name: 'c',
      kind: 'dependency',
      upstream: { cluster: 'staging' },
      soakMs: 3_600_000,
      before: 2,
    },
  ]);
  expect(read(rollout('api')).rollouts[0].spec.settings).not.toHaveProperty('gates');
});

it.each([
  ['[{name: a, aprovals: 2}]', '[0].aprovals: unknown field: did you mean approvals?'],
  ['[{name: a, approvals: 1, after: a/b}]', 'needs exactly one of windows, approvals, after'],
  ['[{name: a, windows: [{timeZone: Berlin}]}]', 'timeZone: must be a time zone'],
  ['[{name: a, windows: [{days: Monday, timeZone: UTC}]}]', 'days: must list days'],
  ['[{name: a, windows: [{hours: 9-17, timeZone: UTC}]}]', 'hours: must be two different times'],
  ['[{name: a, cap: {releases: 1}}]', "belongs under gates in the server's config"],
  ['[{name: a, approvals: 1, soak: 1h}]', 'soak: needs after'],
  ['[{name: a, approvals: 1}, {name: a, approvals: 2}]', '"a" is used twice'],
  ['[{name: a, after: web}]', 'must name a rollout, as in shop/web'],
  ['{name: a}', 'must be a list'],
  ['[', 'is not valid YAML'],
])('refuses the gates %s', (gates, message) => {
  expect(errors(rollout('api', gates)).join()).toContain(message);
});

it('names an unknown member at its line, unless no Rollout is there to check it against', () => {
  const text = train('rollouts: [shop/api]', 'rollouts: ["eu:shop/api", "eu:shop/wbe"]');
  expect(errors(text, rollout('api'))).toEqual([
    'f:7:45: error: spec.stages[1].rollouts[1]: there is no rollout eu:shop/wbe in these files',
  ]);
  expect(read(text)).toMatchObject({
    trains: [{ name: 'shop' }],
    findings: [{ severity: 'warning' }],
  });
});

it.each([
  [
    'a stage that waits for a later one',
    [
      train('rollouts: [shop/api], gates: [{name: g, after: shop/web}]', 'rollouts: [shop/web]'),
      rollout('api'),
      rollout('web'),
    ],
    'shop/api waits for shop/web, which waits for shop/api',
  ],
  [
    "a member's own gate on a later stage",
    [
      train('rollouts: ["eu:shop/api"]', 'rollouts: [shop/api]'),
      rollout('api', '[{name: g, after: shop/api}]'),
    ],
    'eu:shop/api waits for shop/api, which waits for eu:shop/api',
  ],
  [
    'two Rollouts',
    [rollout('api', '[{name: g, after: shop/web}]'), rollout('web', '[{name: g, after: "*/api"}]')],
    'shop/api waits for shop/web, which waits for shop/api',
  ],
  [
    'a member of two stages',
    [train('rollouts: [shop/api]', 'rollouts: ["default:shop/api"]')],
    '"shop/api" is used twice',
  ],
])('refuses a cycle: %s', (_, texts, message) => {
  expect(errors(...texts)).toEqual([expect.stringContaining(message)]);
});

it("reads the installation's gates, where a rollout with no cluster is the default one's", () => {
  const gates = [
    { name: 'few', cap: { releases: 3, per: 'cluster' }, rollouts: ['shop/*', '*:*/web'] },
  ];
  expect(readGatePolicies(gates, new Report())).toEqual([
    {
      gate: { name: 'few', kind: 'cap', limit: 3, per: 'cluster' },
      selectors: [{ cluster: 'default', namespace: 'shop' }, { name: 'web' }],
    },
  ]);
});
