import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadManifestFiles } from './files';
import { formatFinding } from './findings';
import { LIMITS } from './limits';
import { readManifests } from './read-manifest';

const readManifest = (text, file, options?) => readManifests([{ file, text }], options);

const root = join(import.meta.dirname, '../../..');
const example = (name: string) => readFileSync(join(root, 'examples', `${name}.yaml`), 'utf8');
const said = (text: string) => readManifest(text, 'f').findings.map(formatFinding);
const shipped = await loadManifestFiles([`${root}/examples`, `${root}/scenarios/manifests`]);

describe('the manifests in this repository', () => {
  it.each(shipped.filter(({ text }) => /^kind: Rollout$/m.test(text)))(
    'reads $file with no finding',
    ({ file, text }) => {
      expect(readManifest(text, file)).toMatchObject({ rollouts: [{}], findings: [] });
    },
  );
});

describe('findings', () => {
  it('point at the field, or at the parent of a missing one', () => {
    const text = example('alb')
      .replace('setWeight: 50', 'setWeight: 500')
      .replace(/ +image.*\n/, '');
    expect(said(text)).toEqual([
      'f:17:11: error: spec.template.spec.containers[0].image: is required',
      'f:29:11: error: spec.strategy.canary.steps[2].setWeight: must be from 0 to 100',
    ]);
  });

  it.each(['gateway-shared', 'istio-mirror'])(
    'name each route of %s that is not offered',
    (name) => {
      const text = example(name).replace(/offered-to: \w+/, 'offered-to: other');
      expect(said(text)).toEqual([
        expect.stringMatching(/error: .*offered-to.*may not change this route/),
      ]);
    },
  );

  it("cover an AnalysisRun that has an instance label, and leave Argo's alone", () => {
    const run = (labels) =>
      JSON.stringify({
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'AnalysisRun',
        metadata: { generateName: 'check-', labels },
        spec: {
          metrics: [
            { name: 'm', successCondition: 'result >', provider: { web: { url: 'http://shop' } } },
          ],
        },
      });
    expect(said(run({ 'argo-rollouts.argoproj.io/controller-instance-id': 'sluice' }))).toEqual([
      expect.stringContaining('error: spec.metrics[0].successCondition'),
    ]);
    expect(said(run({}))).toEqual([]);
  });

  it("name an experiment's selector that misses its pods", () => {
    const step = (metadata) => {
      const template = {
        name: 'new',
        specRef: 'canary',
        selector: { matchLabels: { side: 'new' } },
        metadata,
      };
      return example('alb').replace(
        'setWeight: 50',
        `experiment: ${JSON.stringify({ duration: '1m', templates: [template] })}`,
      );
    };
    expect(said(step())).toEqual([
      expect.stringContaining('templates[0].selector.matchLabels.side: does not match'),
    ]);
    expect(said(step({ labels: { side: 'new' } }))).toEqual([]);
  });

  it('are counted once they pass the limit', () => {
    const findings = said('kind: Pod\n---\n'.repeat(LIMITS.findings + 5));
    expect(findings).toHaveLength(LIMITS.findings + 1);
    expect(findings.at(-1)).toContain('error: 5 more findings');
  });

  it('print no control character', () => {
    const text = example('alb').replace('replicas:', '"\\u009b2J":');
    expect(said(text)).toEqual(['f:9:3: error: spec["\\u{9b}2J"]: unknown field']);
  });

  it('leave other kinds out, by name', () => {
    const { skipped } = readManifest(example('blue-green'), 'f');
    expect(skipped.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
      'Service admin-active',
      'Service admin-preview',
    ]);
  });
});

describe('the objects beside a Rollout', () => {
  it.each([
    ['alb', 'name: use-annotation', 'number: 80', 'spec.rules: Rollout shop needs a backend'],
    ['alb', 'selector: { app: shop', 'selector: { app: x', 'spec.selector.app: does not match'],
    ['nginx', '    name: blog-stable', '    name: x', 'needs a path to the Service blog-stable'],
    ['istio', '- name: primary', '- name: x', 'spec.http: Rollout cart needs a route named'],
    ['istio', '{ name: canary,', '{ name: x,', 'needs a subset named canary'],
    ['gateway', '{ name: search-canary', '{ name: x', 'needs a rule with both'],
    [
      'traefik',
      '{ name: catalog-canary',
      '{ name: x',
      'spec.weighted.services: Rollout catalog needs both',
    ],
    [
      'openshift',
      'Service, name: billing-stable',
      'Service, name: x',
      'to the Service billing-stable',
    ],
    [
      'apisix',
      'serviceName: orders-canary',
      'serviceName: x',
      'needs a rule named "web" with both',
    ],
    [
      'ambassador',
      'reviews-stable:80',
      'reviews-stable.far:80',
      'to be the Service reviews-stable',
    ],
    [
      'ambassador',
      'prefix: /',
      'weight: 0',
      'spec.weight: Rollout reviews needs it to have no weight',
    ],
  ])('in the %s example, must have %j', (name, before, after, message) => {
    expect(said(example(name).replace(before, after))).toEqual([expect.stringContaining(message)]);
  });

  it.each(['traefik', 'openshift', 'apisix', 'ambassador'])(
    "in the %s example, cannot carry an experiment's weight",
    (name) => {
      const step =
        'experiment: { duration: 1m, templates: [{ name: a, specRef: canary, weight: 5 }] }';
      expect(said(example(name).replace('setWeight: 50', step))).toEqual([
        expect.stringMatching(new RegExp(`${name} splits between two Services only`, 'i')),
      ]);
    },
  );

  it('are found across files, but not across namespaces', () => {
    const [text = '', service = ''] = example('blue-green').split('---\n');
    const wrong = service.replace('app: admin', 'app: x');
    const read = (other: string) =>
      readManifests([
        { file: 'a', text },
        { file: 'b', text: other },
      ]).findings;
    expect(read(wrong)).toMatchObject([{ file: 'b', line: 6, field: 'spec.selector.app' }]);
    expect(read(wrong.replace('metadata:', 'metadata:\n  namespace: other'))).toEqual([]);
  });

  it('may not be the same Rollout again, or another on the same Service', () => {
    const text = example('blue-green');
    expect(said(`${text}---\n${text}`)).toEqual([
      expect.stringContaining('metadata.name: Rollout default/admin is given twice'),
    ]);
    const rival = text.replace('name: admin\n', 'name: rival\n').replace('admin-preview', 'other');
    expect(said(`${text}---\n${rival}`)).toEqual([
      expect.stringContaining('Service default/admin-active belongs to Rollout admin already'),
    ]);
  });

  it('name a duplicate, and where the first one is', () => {
    const service = (port: number) =>
      `apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: ${port}}]}\n---\n`;
    expect(said(service(80) + service(80))).toEqual([]);
    expect(said(service(80) + service(81))).toEqual([
      expect.stringMatching(
        /^f:8:.*warning.*Service default\/web .* a duplicate of the one at f:1/,
      ),
    ]);
  });

  const autoscaler = (kind: string) => `---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
spec: {scaleTargetRef: {kind: ${kind}, name: web}}`;
  const borrower = `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec: {workloadRef: {kind: Deployment, name: web}, strategy: {canary: {}}}
`;

  it.each([
    ['Rollout', [expect.stringMatching(/^f:9:8: warning: .*has no Rollout object to scale/)]],
    ['Deployment', [expect.stringMatching(/^f:9:8: warning: .*scales the Deployment, and not/)]],
    ['StatefulSet', []],
  ])('may be an autoscaler of a %s', (kind, findings) => {
    expect(said(borrower + autoscaler(kind))).toEqual(findings);
  });

  const lender = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {replicas: 0, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}
`;
  const service = (ports: string, selector = 'app: web') => `---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {${selector}}, ports: [${ports}]}
`;

  it.each([
    ['', 0],
    [service('{port: 80}'), 0],
    [service('{port: 80}, {name: metrics, port: 9090}, {port: 53, protocol: UDP}'), 0],
    [service('{port: 80}, {port: 81}', 'app: other'), 0],
    [service('{port: 80}, {port: 81}'), 1],
    [service('{port: 80, targetPort: undeclared}'), 1],
  ])('make a missing probe a warning only if the port is unclear: %j', (beside, warnings) => {
    const warning = expect.stringMatching(/^f:10:.*warning.*no readinessProbe.*cannot add one/);
    expect(said(borrower + lender + beside)).toEqual(Array(warnings).fill(warning));
  });

  const withSidecar = lender.replace(
    'image: web}',
    'image: web}, {name: log, image: log, readinessProbe: {exec: {command: [x]}}}',
  );

  it("do not pass a sidecar's probe off as the serving one", () => {
    const unaided = borrower.replace(
      '{name: web}',
      '{name: web, annotations: {sluice/pod-defaults: "false"}}',
    );
    expect(said(borrower + withSidecar + service('{port: 80}'))).toEqual([]);
    expect(said(borrower + withSidecar + service('{port: 80}, {port: 81}'))).toEqual([
      expect.stringContaining('cannot add one'),
    ]);
    expect(said(unaided + withSidecar + service('{port: 80}')).join()).toContain(
      'containers[0].readinessProbe',
    );
  });

  it.each([
    ['replicas: 2,', 'never', 2],
    ['', 'never', 2],
    ['replicas: 0,', 'never', 0],
    ['replicas: 2,', 'onsuccess', 0],
  ])('may be a bare Deployment with %j and scaleDown %s', (replicas, scaleDown, warnings) => {
    const text =
      borrower.replace('Deployment,', `Deployment, scaleDown: ${scaleDown},`) +
      lender.replace('replicas: 0,', replicas);
    expect(said(text)).toEqual(
      Array(warnings).fill(expect.stringMatching(/warning: .*Sluice cannot protect/)),
    );
  });

  it.each([
    ['web', 'stableMetadata', 'role: x', 'the canary pods'],
    ['web.default.svc.cluster.local', 'canaryMetadata', 'role: x', 'the stable pods'],
    ['web', 'canaryMetadata', 'role: from-template', 'the canary pods'],
    ['web.other', 'stableMetadata', 'role: x', undefined],
    ['web', 'stableMetadata', 'app: web', undefined],
  ])('may be the subset host %s, with %s, that selects %s', (host, role, selector, missed) => {
    const destinationRule = { name: 'web', stableSubsetName: 'a', canarySubsetName: 'b' };
    const istio = { virtualService: { name: 'web' }, destinationRule };
    const canary = JSON.stringify({ trafficRouting: { istio }, [role]: { labels: { role: 'x' } } });
    const rule = `---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: web}
spec: {host: ${host}, subsets: [{name: a}, {name: b}]}`;
    const pods = lender.replace('app: web', 'app: web, role: from-template');
    const text =
      borrower.replace('canary: {}', `canary: ${canary}`) +
      pods +
      service('{port: 80}', selector) +
      rule;
    expect(said(text)).toEqual(
      missed ? [expect.stringMatching(`error: spec.selector.role: .*${missed}`)] : [],
    );
  });

  it.each([
    ['stable', []],
    ['other', [expect.stringContaining('does not match the label')]],
  ])('may select by a label of the role metadata: role=%s', (role, findings) => {
    const canary = 'canary: {stableService: web, stableMetadata: {labels: {role: stable}}}';
    const selecting = service('{port: 80}', `app: web, role: ${role}`);
    expect(said(borrower.replace('canary: {}', canary) + lender + selecting)).toEqual(findings);
  });

  it.each([
    ['app', []],
    ['tier', [expect.stringMatching(/error: .*in the workloadRef's template/)]],
  ])('must have the field that an argument takes from a workloadRef: %s', (label, findings) => {
    const fieldPath = `spec.template.metadata.labels['${label}']`;
    const args = [{ name: 'x', valueFrom: { fieldRef: { fieldPath } } }];
    const canary = JSON.stringify({ analysis: { templates: [{ templateName: 'soak' }], args } });
    const text = borrower.replace('canary: {}', `canary: ${canary}`);
    expect(said(text)).toEqual([]);
    expect(said(text + lender)).toEqual(findings);
  });
});
