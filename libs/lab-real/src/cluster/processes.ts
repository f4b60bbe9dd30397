import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import type { Server as HttpServer } from 'node:http';
import { type AddressInfo, createServer, type Server, Socket } from 'node:net';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const LOG_KEPT = 65_536;
const STOP_GRACE_MS = 10_000;

const cleanups = new Set<() => void>();

function cleanUp(): void {
  // Newest first, so that a process is gone before its folder is.
  for (const cleanup of [...cleanups].reverse()) cleanup();
}

function exitOn(signal: (typeof SIGNALS)[number]): void {
  process.exit(128 + constants.signals[signal]);
}

/**
 * Runs `cleanup` when this process ends, unless the returned function is called first. SIGKILL
 * leaves no time for that, so a shell also waits on a pipe, and runs `script` if the pipe breaks.
 */
function atExit(cleanup: () => void, script: string, argument: string): () => void {
  const watchdog = spawn('/bin/sh', ['-c', `read _ || { ${script}; }`, 'sh', argument], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Without its watchdog, a resource is still cleaned up on every ending but SIGKILL.
  for (const emitter of [watchdog, watchdog.stdin]) emitter.on('error', () => undefined);
  watchdog.unref();
  if (watchdog.stdin instanceof Socket) watchdog.stdin.unref();

  const release = (): void => {
    if (!cleanups.delete(finish)) return;
    watchdog.stdin.end('\n');
    if (cleanups.size > 0) return;
    process.off('exit', cleanUp);
    for (const signal of SIGNALS) process.off(signal, exitOn);
  };
  const finish = (): void => {
    cleanup();
    release();
  };
  if (cleanups.size === 0) {
    process.on('exit', cleanUp);
    for (const signal of SIGNALS) process.on(signal, exitOn);
  }
  cleanups.add(finish);
  return release;
}

export interface TempFolder {
  readonly path: string;
  remove(): void;
  /** Lets the folder outlive this process. */
  keep(): void;
}

/** A new folder that only this user can enter, and that goes when this process does. */
export function makeTempFolder(prefix: string, parent = tmpdir()): TempFolder {
  const path = mkdtempSync(join(parent, `${prefix}-`));
  const erase = (): void => rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  const keep = atExit(erase, 'sleep 1; rm -rf -- "$1"', path);
  const remove = (): void => {
    erase();
    keep();
  };
  return { path, remove, keep };
}

export interface ProcessOptions {
  /** All of its environment. Default: this process's. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
}

/** A child process, with any children of its own, that ends when this process does. */
export class LabProcess {
  /** Resolves once it is gone: with its exit code, or undefined if it had none. */
  readonly exited: Promise<number | undefined>;
  readonly pid: number | undefined;
  private readonly stderr: Readable;
  private log = '';
  private ending?: string;

  constructor(
    private readonly name: string,
    command: string,
    args: readonly string[],
    options: ProcessOptions = {},
  ) {
    // In a group of its own, so that one signal reaches all of it and Ctrl-C reaches none.
    const child = spawn(command, args, {
      ...options,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.pid = child.pid;
    this.stderr = child.stderr;
    for (const output of [child.stdout, child.stderr]) {
      output.setEncoding('utf8').on('data', (chunk: string) => {
        this.log = (this.log + chunk).slice(-LOG_KEPT);
      });
    }
    const kill = (): void => this.signal('SIGKILL');
    if (child.pid !== undefined) {
      const release = atExit(kill, 'kill -KILL "-$1"', String(child.pid));
      child.once('exit', kill).once('exit', release);
    }
    this.exited = new Promise((resolve) => {
      child.once('error', (error) => {
        this.ending = `could not start (${error.message})`;
        resolve(undefined);
      });
      child.once('close', (code, signal) => {
        this.ending ??= signal ? `was ended by ${signal}` : `exited with code ${code}`;
        resolve(code ?? undefined);
      });
    });
  }

  logTail(lines = 15): string {
    return this.log.trimEnd().split('\n').slice(-lines).join('\n');
  }

  /** Tells of each line that it writes to standard error from now on. */
  onErrorLine(listener: (line: string) => void): void {
    createInterface(this.stderr).on('line', listener);
  }

  /** Throws, with the log's tail, if it has ended. */
  assertRunning(): void {
    if (this.ending) throw this.failure(this.ending);
  }

  /** The log's tail, under its name. Throws if it has ended. */
  lastWords(): string {
    this.assertRunning();
    return `${this.name} says:\n${this.logTail(8)}`;
  }

  /** Polls until `isReady` says yes. Rejects with the log's tail if it exits or time runs out. */
  async ready(isReady: () => Promise<boolean>, timeoutMs = 120_000): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    while (!(await isReady().catch(() => false))) {
      const late = performance.now() > deadline && `was not ready in ${timeoutMs / 1000} s`;
      const failure = this.ending ?? late;
      if (failure) throw this.failure(failure);
      await sleep(50);
    }
  }

  /** Resolves once it is gone. A process that ignores the signal is killed after 10 s. */
  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    this.signal(signal);
    const timer = setTimeout(() => this.signal('SIGKILL'), STOP_GRACE_MS);
    await this.exited;
    clearTimeout(timer);
  }

  /** Sends `signal` to it and its children, if it still runs. */
  signal(signal: NodeJS.Signals): void {
    if (this.pid === undefined || this.ending) return;
    try {
      process.kill(-this.pid, signal);
    } catch (error) {
      if (!(error instanceof Error && 'code' in error && error.code === 'ESRCH')) throw error;
    }
  }

  private failure(what: string): Error {
    return new Error(`${this.name} ${what}\n${this.logTail()}`.trimEnd());
  }
}

/** Listens on a free loopback port, and says which. */
export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

export async function closeServer(
  server: Server & Pick<HttpServer, 'closeAllConnections'>,
): Promise<void> {
  const closed = once(server.close(), 'close');
  server.closeAllConnections();
  await closed;
}

export interface Endpoint {
  readonly url: string;
  close(): Promise<void>;
}

export async function serveOnLoopback(server: HttpServer): Promise<Endpoint> {
  const port = await listenOnLoopback(server);
  return { url: `http://127.0.0.1:${port}`, close: () => closeServer(server) };
}

/** A loopback port that is free now. Another process may still take it first. */
export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listenOnLoopback(server);
  await once(server.close(), 'close');
  return port;
}

/** Flags in the form `--name=value`. */
export function flags(values: Readonly<Record<string, string | number | boolean>>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}
