import { spawn, type ChildProcess } from 'node:child_process';
import { chmodSync, closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PORT, type Engine, type Running } from './engine';
import { CLEAN_ENV, run, type Account, type Installation } from './installation';

/** Runs its arguments until stdin closes, which also happens when this process is killed. */
const WHILE_STDIN_IS_OPEN = `
exec 4<&0
"$@" 4<&- & child=$!
(read _ <&4; kill -INT $child) >/dev/null 2>&1 & watcher=$!
wait $child; code=$?
kill $watcher 2>/dev/null
exit $code`;

const SETTINGS = [
  'listen_addresses=',
  `port=${PORT}`,
  'unix_socket_directories=.',
  'unix_socket_permissions=0700',
  'lc_messages=C',
];
const READY = 'ready to accept connections';
const PREDECESSOR_STILL_RUNS = /lock file .* already exists|shared memory block .* still in use/;
const PREDECESSOR_WAIT_MS = 30_000;

interface Child {
  readonly process: ChildProcess;
  readonly exitCode: Promise<number | null>;
  /** The end of what it has written to stderr. */
  output(): string;
}

export class PostgresEngine implements Engine {
  readonly name = 'postgres';
  readonly description: string;
  readonly binDir: string;

  constructor(
    private readonly folder: string,
    installation: Installation,
    private readonly account: Account | undefined,
  ) {
    this.binDir = installation.binDir;
    this.description = `Postgres ${installation.major} from ${installation.binDir}`;
  }

  async run(): Promise<Running> {
    if (existsSync(this.folder)) await this.own(this.folder);
    else await this.create();
    const deadline = Date.now() + PREDECESSOR_WAIT_MS;
    for (;;) {
      const server = this.launch(
        'postgres',
        this.folder,
        SETTINGS.flatMap((each) => ['-c', each]),
      );
      if (await becomesReady(server)) {
        return {
          stop: async () => {
            server.process.stdin?.end();
            await server.exitCode;
          },
        };
      }
      // The server of a parent that was killed needs a moment to shut down.
      if (!PREDECESSOR_STILL_RUNS.test(server.output()) || Date.now() > deadline) {
        throw new Error(`Postgres did not start in ${this.folder}: ${server.output()}`);
      }
      await sleep(200);
    }
  }

  /** Builds under another name, so that an interrupted first start leaves no half a database. */
  private async create(): Promise<void> {
    const draft = `${this.folder}.new`;
    rmSync(draft, { recursive: true, force: true, maxRetries: 5 });
    mkdirSync(draft);
    await this.own(draft);
    const args = ['-U', 'postgres', '-E', 'UTF8', '--auth-local=trust', '--auth-host=reject'];
    const initdb = this.launch('initdb', draft, args);
    if ((await initdb.exitCode) !== 0) {
      throw new Error(`could not create a database in ${this.folder}: ${initdb.output()}`);
    }
    renameSync(draft, this.folder);
  }

  /** Also mends a folder that was copied back from a backup. */
  private async own(folder: string): Promise<void> {
    chmodSync(folder, 0o700);
    if (!this.account) return;
    const owner = `${this.account.uid}:${this.account.gid}`;
    await run('chown', ['-hR', owner, folder], { env: { PATH: '/usr/bin:/bin:/usr/sbin' } });
  }

  private launch(program: string, folder: string, args: readonly string[]): Child {
    // A borrowed account may not pass through the folder's parents, but can use an open descriptor.
    const descriptor = openSync(folder, 'r');
    const path = this.account && process.platform === 'linux' ? '/proc/self/fd/3' : folder;
    const command = [join(this.binDir, program), '-D', path, ...args];
    const child = spawn('/bin/sh', ['-c', WHILE_STDIN_IS_OPEN, 'sh', ...command], {
      ...this.account,
      cwd: '/',
      env: CLEAN_ENV,
      stdio: ['pipe', 'ignore', 'pipe', descriptor],
      // Ctrl-C must reach only the parent, which still needs its database to finish.
      detached: true,
    });
    closeSync(descriptor);
    let output = '';
    const keep = (text: unknown): void => void (output = (output + String(text)).slice(-4000));
    child.on('error', keep);
    child.stdin?.on('error', keep);
    child.stderr?.on('data', keep);
    const exitCode = new Promise<number | null>((resolve) => child.once('close', resolve));
    return { process: child, exitCode, output: () => output.trim() };
  }
}

function becomesReady(server: Child): Promise<boolean> {
  const ready = new Promise<boolean>((resolve) => {
    server.process.stderr?.on('data', () => server.output().includes(READY) && resolve(true));
  });
  return Promise.race([ready, server.exitCode.then(() => false)]);
}
