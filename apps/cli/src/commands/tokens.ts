import type { Grant, RevokedToken, RevokeRequest, Token } from '@sluice/client';
import { formatNamespace } from '@sluice/domain';
import { InvalidArgumentError, type Command } from 'commander';
import { connect, remoteVerb, type RemoteFlags } from '../remote';
import { print, printData, printError, printReply, table } from '../terminal';
import { durationMs } from '../times';
import { describeEnd } from '../views';

interface CreateFlags extends RemoteFlags {
  readonly role: readonly (Omit<Grant, 'namespace'> & { namespace?: string })[];
  readonly expiresIn?: string;
  readonly reason?: string;
}

const ROLES = ['view', 'deploy', 'approve', 'admin'] as const;

export function registerTokens(program: Command): void {
  const token = program.command('token').description('issue, list and revoke API tokens');

  const create = remoteVerb(token, 'create', 'issue a token, and print it once')
    .argument('<name>', 'what the history will call it')
    .requiredOption(
      '--role <role[[:cluster]:namespace]>',
      `${ROLES.join(', ')}; the cluster and the namespace may be '*'; may be repeated`,
      addRole,
    )
    .option('--expires-in <duration>', 'such as 24h (default: 90d)')
    .option('--reason <text>', 'why, for the log')
    .action(async (name: string) => {
      const flags = create.optsWithGlobals<CreateFlags>();
      const { namespace = 'default', expiresIn, reason } = flags;
      const grants = flags.role.map((grant) => ({
        role: grant.role,
        cluster: grant.cluster ?? flags.cluster,
        namespace: grant.namespace ?? namespace,
      }));
      const expiresInSeconds =
        expiresIn === undefined
          ? undefined
          : Math.ceil((await durationMs('--expires-in', expiresIn)) / 1000);
      const issued = await connect(flags).issueToken({ name, grants, expiresInSeconds, reason });
      if (flags.output) return printData(issued, flags.output);
      printError(
        `Token ${issued.id} lasts until ${describeEnd(issued.expiresAt)}. It cannot be shown again.`,
      );
      return print(issued.secret);
    });

  const list = remoteVerb(token, 'list', 'list the tokens that you are in charge of').action(
    async () => {
      const flags = list.optsWithGlobals<RemoteFlags>();
      const items = await connect(flags).tokens();
      return printReply(flags, { items }, ...tokenTable(items));
    },
  );

  const revoke = remoteVerb(token, 'revoke', 'end a token at once')
    .argument('<id>')
    .option('--revoke-issued', 'also end every token that it has issued, itself or through others')
    .option('--reason <text>', 'why, for the log')
    .action(async (id: string) => {
      const flags = revoke.optsWithGlobals<RemoteFlags & RevokeRequest>();
      const { reason, revokeIssued } = flags;
      const revoked = await connect(flags).revokeToken(id, { reason, revokeIssued });
      if (flags.output) await printData(revoked, flags.output);
      else print(`token '${revoked.name}' revoked`, ...describeIssued(revoked));
      warningsAbout(revoked).forEach(printError);
    });

  const whoami = remoteVerb(program, 'whoami', 'show who the server takes you for').action(
    async () => {
      const flags = whoami.optsWithGlobals<RemoteFlags>();
      const principal = await connect(flags).whoami();
      return printReply(
        flags,
        principal,
        `${principal.name}: ${describeGrants(principal.grants) || 'no role'}`,
      );
    },
  );
}

function tokenTable(tokens: readonly Token[]): readonly string[] {
  const rows = tokens.map(({ id, name, grants, expiresAt, revoked, issuedBy }) => [
    id,
    name,
    revoked ? 'revoked' : describeEnd(expiresAt),
    describeGrants(grants),
    issuedBy,
  ]);
  return table([['ID', 'NAME', 'EXPIRES', 'ROLES', 'ISSUED BY'], ...rows]);
}

// A server of an earlier version sends neither `issued` nor `recorded`.

function describeIssued({ issued = [] }: Partial<RevokedToken>): readonly string[] {
  if (issued.length === 0) return [];
  return ['It has issued these, itself or through others:', ...tokenTable(issued)];
}

function warningsAbout({ id, issued = [], recorded }: Partial<RevokedToken>): readonly string[] {
  const live = issued.filter(({ revoked, expiresAt }) => !revoked && expiresAt > Date.now());
  const offer = `warning: of the tokens that it issued, ${live.length} can still be used. To end them too: sluice token revoke ${id} --revoke-issued`;
  const unrecorded =
    'warning: the record on the cluster does not have this yet, so a restore of the database would undo it. Sluice keeps trying, and sluice doctor says what is wrong.';
  return [...(live.length > 0 ? [offer] : []), ...(recorded === false ? [unrecorded] : [])];
}

function addRole(text: string, earlier: CreateFlags['role'] = []): CreateFlags['role'] {
  const [word, place] = text.split(/:(.*)/s);
  const role = ROLES.find((each) => each === word);
  if (!role) throw new InvalidArgumentError(`The role must be one of ${ROLES.join(', ')}.`);
  return [...earlier, { role, ...(place !== undefined && placeIn(place)) }];
}

export function describeGrants(grants: readonly Grant[]): string {
  return grants.map((grant) => `${grant.role}:${formatNamespace(grant)}`).join(', ');
}

function placeIn(text: string): Omit<Grant, 'role'> {
  const [first = '', namespace] = text.split(/:(.*)/s);
  return namespace === undefined ? { namespace: first } : { cluster: first, namespace };
}
