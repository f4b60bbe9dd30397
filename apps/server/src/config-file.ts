import { grantInput } from '@sluice/api';
import type { OidcIssuer, Target } from '@sluice/application';
import { DEFAULT_CLUSTER, EVERY_CLUSTER, type GatePolicy, isEventType } from '@sluice/domain';
import { readFileSync } from 'node:fs';
import { readGatePolicies } from '@sluice/manifest';
import { Report } from '@sluice/manifest-core';
import { parse, YAMLParseError } from 'yaml';
import { z } from 'zod';
import { clusterEntries, type ClusterEntry } from './clusters/cluster-settings';

export interface Config {
  /** Beside the default one. */
  readonly clusters: readonly ClusterEntry[];
  readonly oidc: readonly OidcIssuer[];
  readonly notifications: readonly Target[];
  readonly gates: readonly GatePolicy[];
}

const USUAL_EVENTS =
  `ReleaseStarted ReleasePromoted ReleaseAborted ReleaseSuperseded DeadlineExceeded
  RolledBack FallbackReplaced ClusterFoundAhead ClaimRefused OverrideGranted GatesOverridden
  WaitAttested`.split(/\s+/);

const text = z.string().min(1);
const isLoopback = (url: string): boolean =>
  /^http:\/\/(127\.0\.0\.1|localhost|\[::1\])([:/]|$)/.test(url);

const secureUrl = z
  .url()
  .refine((url) => url.startsWith('https://') || isLoopback(url), 'must be an https URL');

const signIn = z.strictObject({
  clientId: text,
  scopes: z
    .array(text)
    .refine((scopes) => scopes.includes('openid'), 'must include openid')
    .default(['openid', 'profile', 'email', 'offline_access']),
  // OpenID Connect asks for this beside offline_access, or there may be no refresh token.
  parameters: z.record(text, text).default({ prompt: 'consent' }),
  origins: z.array(secureUrl).default([]),
});

const issuer = z.strictObject({
  issuer: secureUrl,
  audience: text,
  signIn: signIn.optional(),
  nameClaim: text.default('sub'),
  rules: z.array(
    z.strictObject({
      claims: z
        .record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String))
        // A CI provider gives a token for any audience to anyone with an account there.
        .refine((claims) => Object.keys(claims).length > 0, 'must name a claim'),
      grants: z.array(grantInput),
    }),
  ),
});

const gatePolicies = z
  .unknown()
  .optional()
  .transform((value, context) => {
    const report = new Report();
    const policies = readGatePolicies(value ?? [], report);
    for (const { path, message } of report.remarks)
      context.addIssue({ code: 'custom', path: path.slice(1), message });
    return policies;
  });

/** Secrets stay in the environment, and the file names their variables. */
function schemaIn(env: NodeJS.ProcessEnv): z.ZodType<Config> {
  const variable = text
    .transform((name) => env[name])
    .pipe(z.string('names a variable that is not set').min(1));
  const httpUrl = z.url({ protocol: /^https?$/, error: 'must lead to an http or https URL' });
  const target = z
    .strictObject({
      name: text,
      format: z.enum(['webhook', 'slack']).default('webhook'),
      url: httpUrl.optional(),
      urlEnv: variable.pipe(httpUrl).optional(),
      secretEnv: variable.optional(),
      clusters: z.array(text).min(1).optional(),
      namespaces: z.array(text).optional(),
      events: z
        .array(z.string().refine(isEventType, "is no type of a rollout's events"))
        .default(USUAL_EVENTS),
    })
    .refine(({ url, urlEnv }) => !url !== !urlEnv, 'needs url or urlEnv')
    .refine(
      ({ format, secretEnv }) => format === 'slack' || secretEnv,
      'needs secretEnv, to sign with',
    )
    .transform(({ url, urlEnv, secretEnv, ...rest }) => ({
      ...rest,
      url: url ?? urlEnv ?? '',
      secret: secretEnv,
    }));
  const distinct = (keys: readonly string[]): boolean => new Set(keys).size === keys.length;
  return z
    .strictObject({
      clusters: clusterEntries
        .default([])
        .refine((all) => distinct(all.map(({ name }) => name)), 'has a name twice'),
      oidc: z
        .array(issuer)
        .default([])
        .refine((all) => distinct(all.map((each) => each.issuer)), 'lists an issuer twice'),
      notifications: z
        .array(target)
        .default([])
        .refine((all) => distinct(all.map(({ name }) => name)), 'has a name twice'),
      gates: gatePolicies,
    })
    .superRefine(({ clusters, gates }, context) => {
      // A gate for a mistyped cluster would guard nothing, and nobody would be told.
      const known = [undefined, DEFAULT_CLUSTER, ...clusters.map(({ name }) => name)];
      for (const [index, { gate, selectors }] of gates.entries()) {
        const named = [...selectors, ...(gate.kind === 'dependency' ? [gate.upstream] : [])];
        for (const { cluster } of named.filter((each) => !known.includes(each.cluster)))
          context.addIssue({
            code: 'custom',
            path: ['gates', index],
            message: `there is no cluster ${cluster}`,
          });
      }
    });
}

/** A slip in a cluster's name would otherwise grant or send nothing, and say nothing. */
function unknownClusters({ clusters, oidc, notifications }: Config): readonly string[] {
  const known = [DEFAULT_CLUSTER, EVERY_CLUSTER, ...clusters.map(({ name }) => name)];
  const named = {
    oidc: oidc.flatMap(({ rules }) =>
      rules.flatMap(({ grants }) => grants.flatMap(({ cluster }) => cluster ?? [])),
    ),
    notifications: notifications.flatMap((target) => target.clusters ?? []),
  };
  return Object.entries(named).flatMap(([key, names]) =>
    names
      .filter((name) => !known.includes(name))
      .map((name) => `${key}: there is no cluster ${name}`),
  );
}

/** The file in SLUICE_CONFIG, for the settings that are lists. */
export function readConfig(env: NodeJS.ProcessEnv): Config {
  const file = env['SLUICE_CONFIG'];
  const result = schemaIn(env).safeParse((file && readYaml(file)) || {});
  const faults = result.success
    ? unknownClusters(result.data)
    : result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  if (result.success && faults.length === 0) return result.data;
  throw new Error(faults.map((fault) => `${file}: ${fault}`).join('; '));
}

function readYaml(file: string): unknown {
  try {
    return parse(readFileSync(file, 'utf8'));
  } catch (cause) {
    // The parser's own message quotes the line, which may hold a Slack URL.
    const fault =
      cause instanceof YAMLParseError
        ? `is not valid YAML at line ${cause.linePos?.[0].line}`
        : `cannot be read (${(cause as NodeJS.ErrnoException).code})`;
    throw new Error(`SLUICE_CONFIG: ${file} ${fault}`, { cause });
  }
}
