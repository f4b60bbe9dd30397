import fc from 'fast-check';
import { Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { readDocuments } from './documents';
import { loadManifestFiles } from './files';
import { formatFinding } from './findings';
import { LIMITS } from './limits';

const HEAD = 'apiVersion: v1\nkind: ConfigMap\n';
const object = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const [one, two] = [object('one'), object('two')];
const objects = (text: string) => readDocuments(text, 'f').documents.map((each) => each.object);
const said = (text: string) => readDocuments(text, 'f').findings.map(formatFinding);

describe('what kubectl accepts', () => {
  const yaml = `${stringify(one)}---\n${stringify(two)}`;
  const list = { apiVersion: 'v1', kind: 'List', items: [one, two] };

  it.each([
    ['several documents', yaml],
    ['CRLF', yaml.replaceAll('\n', '\r\n')],
    ['a BOM before each of two joined files', `\uFEFF${yaml.replace('---', '\uFEFF---')}`],
    ["Helm's empty documents", `---\n# Source: a.yaml\n---\n${yaml}---\n\n---\n{}\n...\n`],
    ['a List', stringify(list)],
    ['a typed list', stringify({ ...list, kind: 'ConfigMapList' })],
    ['a List in a List', stringify({ ...list, items: [list] })],
    ['JSON indented with tabs', JSON.stringify(list, null, '\t')],
    ['JSON objects one after another', `${JSON.stringify(one)}\n${JSON.stringify(two)}`],
  ])('reads %s', (_, text) => {
    expect(said(text)).toEqual([]);
    expect(objects(text)).toEqual([one, two]);
  });

  it('decodes UTF-8, and UTF-16 with a BOM', async () => {
    const marked = `\uFEFF${yaml}`;
    const [little, big] = [Buffer.from(marked, 'utf16le'), Buffer.from(marked, 'utf16le').swap16()];
    for (const bytes of [Buffer.from(yaml), Buffer.from(marked), little, big]) {
      const [{ text }] = await loadManifestFiles(['-'], () => Readable.from([bytes]));
      expect(text).toBe(yaml);
    }
  });

  it('expands anchors and merge keys', () => {
    const text = `${HEAD}a: &a {x: 1, z: 2}\nb: &b {x: 3}\nc: {<<: [*b, *a], z: 4}\nd: *a`;
    expect(objects(text)).toMatchObject([{ c: { x: 3, z: 4 }, d: { x: 1, z: 2 } }]);
  });

  it.each([
    ['yes', true],
    ['off', false],
    ['"yes"', 'yes'],
    ['0644', 420],
    ['1_000', 1000],
    ['1:30', '1:30'],
    ['2030-01-31', '2030-01-31'],
    ['!!str 5', '5'],
    ['~', null],
  ])('reads the scalar %s as %j', (written, value) => {
    expect(objects(`${HEAD}value: ${written}`)[0]?.value).toBe(value);
  });

  it('reads back any object that was written as JSON', () => {
    const data = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 4 }));
    const roundTrip = fc.property(data, (value) => {
      const text = JSON.stringify({ ...one, data: value });
      expect(objects(text)).toEqual([JSON.parse(text)]);
    });
    fc.assert(roundTrip, { seed: 1, numRuns: 200 });
  });
});

describe('what is refused', () => {
  it.each([
    ['tabs', `${HEAD}data:\n\tkey: 1`, /^f:4:1: error: not valid YAML: Tabs/],
    ['a no-break space', 'apiVersion:\u00A0v1\nkind: Pod', /^f:1:1: .*no-break space/],
    ['a Helm template', `${HEAD}name: {{ .Name }}`, /^f:3:\d+: .*unrendered template/],
    ['a lost ---', `${HEAD}kind: Pod`, /^f:3:1: error: kind: .*is a --- missing/],
    ['an unknown alias', `${HEAD}data: *nothing`, /^f:3:7: error: data: no anchor "nothing"/],
    ['an alias inside its anchor', `${HEAD}data: &a [*a]`, /^f:3:11: .*no anchor "a"/],
    ['no kind', 'apiVersion: v1', /^f:1:1: error: kind: is required/],
    ['a kind that no cluster has', 'apiVersion: v1\nkind: Rollout.', /^f:2:1: .*is not a kind/],
    ['prose', 'hello', /^f:1:1: error: expected a Kubernetes object/],
    ['a binary file', 'PK\0\0', /the file is binary/],
  ])('names %s', (_, text, finding) => {
    expect(said(text)).toEqual([expect.stringMatching(finding)]);
    expect(objects(text)).toEqual([]);
  });

  const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
  it.each([
    ['size', `#${'x'.repeat(LIMITS.bytes)}`, 'larger than the limit of 3 MiB'],
    ['flow nesting', '['.repeat(100_000), 'deeper than the limit of 64'],
    ['block nesting', '- '.repeat(100_000), 'deeper than the limit of 64'],
    ['aliases', ['a0: &a0 x', ...laughs].join('\n'), 'aliases expand to more than the limit'],
  ])('stops at the limit on %s', (_, text, message) => {
    expect(said(text)).toEqual([expect.stringContaining(message)]);
  });

  it('goes on to the documents after a broken one', () => {
    const text = `a: b: c\n---\n${stringify(two)}`;
    expect(said(text)).toHaveLength(1);
    expect(objects(text)).toEqual([two]);
  });

  it('warns about a file with nothing in it', () => {
    expect(said('# nothing\n')).toEqual(['f:1:1: warning: holds no object']);
  });
});
