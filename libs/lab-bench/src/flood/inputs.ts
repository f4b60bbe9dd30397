import { getIntrospectionQuery } from 'graphql';
import { range } from '../measure';
import { send, sendOverSocket, sendRaw } from './senders';

export interface Target {
  readonly url: string;
  readonly view: string;
  readonly admin: string;
  /** The path of a rollout. */
  readonly rollout: string;
}

export interface Flood {
  readonly name: string;
  /** How many are sent at once. */
  readonly count: number;
  /** Builds the input, which takes time of its own, and returns what sends it. */
  prepare(target: Target): () => Promise<string>;
}

type Role = 'view' | 'admin';

const list = (count: number, item: string): string => Array(count).fill(item).join();
const json = (value: unknown): string => JSON.stringify(value);

function posting(name: string, count: number, role: Role, path: string, text: () => string): Flood {
  return {
    name: `${name}, as ${role}`,
    count,
    prepare(target) {
      const body = Buffer.from(text());
      return () => send(target.url + path.replace('ROLLOUT', target.rollout), target[role], body);
    },
  };
}

function raw(
  name: string,
  count: number,
  partsFor: (target: Target) => readonly (string | Buffer)[],
  readAfterMs?: number,
): Flood {
  return {
    name,
    count,
    prepare(target) {
      const parts = partsFor(target);
      return () => sendRaw(target.url, parts, readAfterMs);
    },
  };
}

function overSockets(name: string, count: number, messages: readonly object[]): Flood {
  const texts = messages.map(json);
  return {
    name: `${name}, as view`,
    count,
    prepare:
      ({ url, view }) =>
      () =>
        sendOverSocket(url, view, texts, 5000),
  };
}

const head = (line: string, ...headers: string[]): string =>
  [`${line} HTTP/1.1`, 'host: sluice', ...headers, '', ''].join('\r\n');

const emptyManifests = (count: number) => (): string =>
  `{"query":"mutation($m:[ManifestFile!]!){apply(manifests:$m){warnings}}","variables":{"m":[${list(count, '{}')}]}}`;
const newlines = (): string =>
  json({
    query: `${'\n'.repeat(1_900_000)}{${range(90)
      .map((n) => `f${n}`)
      .join()}}`,
  });
const wideYaml = (item: string) => (): string => {
  const items = list(Math.floor(990_000 / (item.length + 1)), item);
  const text = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: wide}\ndata: [${items}]`;
  return json({ manifests: [{ file: 'wide.yaml', text }] });
};
const wideJson = (): string => `{"manifests":[${list(1_300_000, '{}')}]}`;

const WEBHOOK = 'POST /webhook?type=ghcr.io';
const SIGNED = 'x-hub-signature-256: sha256=0';
const unfinished =
  (...headers: string[]) =>
  (): (string | Buffer)[] => [
    head(WEBHOOK, 'content-length: 1000000', ...headers),
    Buffer.alloc(999_999, ' '),
  ];

function introspectionAs(token: string): string {
  const body = json({ query: getIntrospectionQuery() });
  const headers = ['content-type: application/json', `content-length: ${body.length}`];
  return (
    head('POST /graphql', `authorization: Bearer ${token}`, 'connection: close', ...headers) + body
  );
}

export const FLOODS: readonly Flood[] = [
  ...(['view', 'admin'] as const).flatMap((role) => [
    posting('100,000 empty manifests', 1, role, '/graphql', emptyManifests(100_000)),
    posting('1.3 million empty manifests', 1, role, '/graphql', emptyManifests(1_300_000)),
    posting('1.9 million newlines', 1, role, '/graphql', newlines),
    posting('wide 4 MB JSON', 30, role, '/v1/apply', wideJson),
  ]),
  posting('wide 1 MB YAML', 4, 'admin', '/v1/apply', wideYaml('some-text')),
  posting('1 MB YAML of empty maps', 1, 'admin', '/v1/apply', wideYaml('{}')),
  raw('unfinished 1 MB webhooks', 1000, unfinished()),
  raw('unfinished 1 MB webhooks with a signature', 1000, unfinished(SIGNED)),
  raw('unfinished headers', 3000, () => ['GET /v1/whoami HTTP/1.1\r\n']),
  raw('webhooks in one-byte chunks', 100, () => [
    head(WEBHOOK, SIGNED, 'transfer-encoding: chunked') + '1\r\n \r\n'.repeat(100_000),
  ]),
  raw('runs of 1,000 pipelined scrapes', 100, () => [head('GET /metrics').repeat(1000)]),
  raw(
    'introspections that are read late, as view',
    200,
    ({ view }) => [introspectionAs(view)],
    3000,
  ),
  posting('a field repeated 990 times', 20, 'view', '/graphql', () =>
    json({ query: `{whoami{${list(990, 'name')}}}` }),
  ),
  posting('25 aliased searches', 100, 'view', '/graphql', () =>
    json({
      query: `{${range(25)
        .map((n) => `a${n}:audit(limit:200){items{data}}`)
        .join()}}`,
    }),
  ),
  posting('forbidden aborts', 1000, 'view', 'ROLLOUT/abort', () => '{}'),
  overSockets('WebSockets that follow the whole log', 300, [
    { type: 'subscribe', id: '1', payload: { query: 'subscription{events(after:"0"){data}}' } },
  ]),
  overSockets('WebSockets that send 2,000 pings', 50, Array<object>(2000).fill({ type: 'ping' })),
];
