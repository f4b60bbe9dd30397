import type { Grant } from '@sluice/client';
import { InvalidArgumentError, type Command } from 'commander';
import { connect, remoteVerb, type RemoteFlags } from '../remote';
import { print, printData, printError, table } from '../terminal';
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
      '--role <role[:namespace]>',
      `${ROLES.join(', ')}; the namespace may be '*'; may be repeated`,
      addRole,
    )
    .option('--expires-in <duration>', 'such as 24h (default: 90d)')
    .option('--reason <text>', 'why, for the log')
    .action(async (name: string) => {
      const flags = create.optsWithGlobals<CreateFlags>();
      const { namespace = 'default', expiresIn, reason } = flags;
      const grants = flags.role.map((grant) => ({
        role: grant.role,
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
      if (flags.output) return printData({ items }, flags.output);
      const rows = items.map(({ id, name, grants, expiresAt, revoked }) => [
        id,
        name,
        revoked ? 'revoked' : describeEnd(expiresAt),
        describeGrants(grants),
      ]);
      return print(...table([['ID', 'NAME', 'EXPIRES', 'ROLES'], ...rows]));
    },
  );

  const revoke = remoteVerb(token, 'revoke', 'end a token at once')
    .argument('<id>')
    .option('--reason <text>', 'why, for the log')
    .action(async (id: string) => {
      const flags = revoke.optsWithGlobals<RemoteFlags & { reason?: string }>();
      const revoked = await connect(flags).revokeToken(id, { reason: flags.reason });
      return flags.output
        ? printData(revoked, flags.output)
        : print(`token '${revoked.name}' revoked`);
    });

  const whoami = remoteVerb(program, 'whoami', 'show who the server takes you for').action(
    async () => {
      const flags = whoami.optsWithGlobals<RemoteFlags>();
      const principal = await connect(flags).whoami();
      return flags.output
        ? printData(principal, flags.output)
        : print(`${principal.name}: ${describeGrants(principal.grants) || 'no role'}`);
    },
  );
}

function addRole(text: string, earlier: CreateFlags['role'] = []): CreateFlags['role'] {
  const [word, namespace] = text.split(/:(.*)/s);
  const role = ROLES.find((each) => each === word);
  if (!role) throw new InvalidArgumentError(`The role must be one of ${ROLES.join(', ')}.`);
  return [...earlier, { role, namespace }];
}

function describeGrants(grants: readonly Grant[]): string {
  return grants.map(({ role, namespace }) => `${role}:${namespace}`).join(', ');
}
