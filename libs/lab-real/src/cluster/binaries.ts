import { messageOf } from '@sluice/util';
import {
  accessSync,
  chmodSync,
  constants,
  mkdirSync,
  realpathSync,
  renameSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { LabProcess, makeTempFolder } from './processes';

/** Programs that are found, or installed, together. */
export interface Toolset<Program extends string> {
  /** Names its folder in the cache, so it changes when the packages do. */
  readonly name: string;
  readonly programs: readonly Program[];
  /** On conda-forge. */
  readonly packages: readonly string[];
}

export const CONTROL_PLANE = {
  name: 'kubernetes-1.34.3',
  programs: ['etcd', 'kube-apiserver', 'kube-controller-manager'],
  packages: ['kubernetes-server=1.34.3', 'etcd'],
} as const;

export const POSTGRES = {
  name: 'postgresql-17',
  programs: ['initdb', 'postgres'],
  packages: ['postgresql=17'],
} as const;

export const VALKEY = {
  name: 'valkey',
  programs: ['valkey-server'],
  packages: ['valkey-server'],
} as const;

export const PROMETHEUS = {
  name: 'prometheus',
  programs: ['prometheus'],
  packages: ['prometheus'],
} as const;

export const HELM = {
  name: 'helm',
  programs: ['helm'],
  packages: ['kubernetes-helm'],
} as const;

export const TRAEFIK = {
  name: 'traefik-3.7.1',
  programs: ['traefik'],
  packages: ['traefik=3.7.1'],
} as const;

export const KUSTOMIZE = {
  name: 'kustomize',
  programs: ['kustomize'],
  packages: ['kustomize'],
} as const;

export interface BinariesOptions {
  /** Called before an installation, which can take minutes, with a sentence for the user. */
  readonly onInstall?: (message: string) => void;
  readonly env?: NodeJS.ProcessEnv;
}

/** The programs are not on this machine and cannot be installed. The message says why. */
export class BinariesUnavailable extends Error {}

const INSTALLERS = ['micromamba', 'mamba', 'conda'];
const INSTALL_TIMEOUT_MS = 15 * 60_000;

/** The path of each program: from PATH if all are there, else from the user's cache folder. */
export async function findBinaries<Program extends string>(
  toolset: Toolset<Program>,
  { env = process.env, onInstall }: BinariesOptions = {},
): Promise<Record<Program, string>> {
  const path = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const cache = resolve(env.XDG_CACHE_HOME || usualCache(env), 'sluice');
  const link = join(cache, toolset.name);
  const cached = (): Record<Program, string> | undefined =>
    locateAll(toolset.programs, [join(link, 'bin')]);
  const present = locateAll(toolset.programs, path) ?? cached();
  if (present) return present;

  const programs = toolset.programs.join(', ');
  try {
    const [installer] = INSTALLERS.flatMap((name) => locate(name, path) ?? []);
    if (!installer) throw new Error(`there is no ${INSTALLERS.join(' or ')} to install them with`);
    mkdirSync(cache, { recursive: true });
    onInstall?.(`Installing ${programs} from conda-forge into ${cache}. This is done once.`);

    // A conda prefix cannot be moved. So each attempt has its own, and a link appears only when
    // one is complete: neither an interrupted attempt nor two at once can leave half of one.
    const attempt = makeTempFolder(toolset.name, cache);
    try {
      const prefix = join(attempt.path, 'prefix');
      await install(installer, toolset.packages, prefix, env);
      const installed = locateAll(toolset.programs, [join(prefix, 'bin')]);
      if (!installed) throw new Error(`${toolset.packages.join(' and ')} did not provide them`);
      const rival = cached();
      if (rival) {
        attempt.remove();
        return rival;
      }
      chmodSync(attempt.path, 0o755);
      symlinkSync(prefix, join(attempt.path, 'link'));
      renameSync(join(attempt.path, 'link'), link);
      attempt.keep();
      return installed;
    } catch (error) {
      attempt.remove();
      throw error;
    }
  } catch (error) {
    const cause = messageOf(error);
    throw new BinariesUnavailable(`${programs}: not all are on PATH, and ${cause}`);
  }
}

/** For programs that no package has. Undefined unless all are on PATH. */
export function findOnPath<Program extends string>(
  programs: readonly Program[],
): Record<Program, string> | undefined {
  return locateAll(programs, (process.env.PATH ?? '').split(delimiter).filter(Boolean));
}

/** Root runs Postgres under another account, which cannot enter root's home. */
function usualCache(env: NodeJS.ProcessEnv): string {
  return process.getuid?.() === 0 ? '/var/cache' : join(env.HOME || homedir(), '.cache');
}

async function install(
  installer: string,
  packages: readonly string[],
  prefix: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const source = ['--override-channels', '--channel', 'conda-forge'];
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, ...source, ...packages];
  const child = new LabProcess(installer, installer, args, { env });
  const timer = setTimeout(() => void child.stop(), INSTALL_TIMEOUT_MS);
  const code = await child.exited;
  clearTimeout(timer);
  if (code === 0) return;
  const outcome = code === undefined ? 'did not finish installing' : 'could not install';
  throw new Error(`${installer} ${outcome} them:\n${child.logTail(8)}`);
}

function locateAll<Program extends string>(
  programs: readonly Program[],
  folders: readonly string[],
): Record<Program, string> | undefined {
  const found = programs.map((program) => [program, locate(program, folders)] as const);
  if (found.some(([, file]) => file === undefined)) return undefined;
  return Object.fromEntries(found) as Record<Program, string>;
}

function locate(program: string, folders: readonly string[]): string | undefined {
  const folder = folders.find((each) => isExecutable(join(each, program)));
  return folder && join(realpathSync(folder), program);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
