import { grantInput } from '@sluice/api';
import type { OidcIssuer, Target } from '@sluice/application';
import { isEventType } from '@sluice/domain';
import { readFileSync } from 'node:fs';
import { parse, YAMLParseError } from 'yaml';
import { z } from 'zod';

export interface Config {
  readonly oidc: readonly OidcIssuer[];
  readonly notifications: readonly Target[];
}

const USUAL_EVENTS =
  `ReleaseStarted ReleasePromoted ReleaseAborted ReleaseSuperseded DeadlineExceeded
  RolledBack FallbackReplaced ClusterFoundAhead ClaimRefused OverrideGranted WaitAttested`.split(
    /\s+/,
  );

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
  return z.strictObject({
    oidc: z
      .array(issuer)
      .default([])
      .refine((all) => distinct(all.map((each) => each.issuer)), 'lists an issuer twice'),
    notifications: z
      .array(target)
      .default([])
      .refine((all) => distinct(all.map(({ name }) => name)), 'has a name twice'),
  });
}

/** The file in SLUICE_CONFIG, for the settings that are lists. */
export function readConfig(env: NodeJS.ProcessEnv): Config {
  const file = env['SLUICE_CONFIG'];
  const result = schemaIn(env).safeParse((file && readYaml(file)) || {});
  if (result.success) return result.data;
  throw new Error(
    result.error.issues
      .map(({ path, message }) => `${file}: ${path.join('.')}: ${message}`)
      .join('; '),
  );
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
