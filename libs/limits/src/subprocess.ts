import { fork, type ChildProcess } from 'node:child_process';
import { Overloaded, TooCostly } from './errors';
import { FairQueue } from './fair-queue';

/** Each takes and returns what `structuredClone` can copy. */
type Tasks = Record<string, (input: never) => unknown>;
type Request = { readonly name: string; readonly input: unknown };
type Reply = { readonly result: unknown } | { readonly error: Error };

export interface SubprocessOptions {
  /** A built module that calls `serveTasks`. */
  readonly file: string;
  /** For errors, such as `reading the manifests`. */
  readonly activity: string;
  readonly heapMiB: number;
  /** For each task, from when it begins. */
  readonly timeoutMs: number;
}

/** A child takes 70 MiB while it waits, and a third of a second to start again. */
const IDLE_MS = 15_000;

/**
 * Runs tasks one at a time in a child process, which starts on demand and ends when idle. A worker
 * thread would not do: `--max-old-space-size` overrides its heap limit, and when it runs out of
 * memory V8 may abort the whole server.
 */
export class Subprocess<Served extends Tasks> {
  private readonly queue = new FairQueue({ perCaller: 1, total: 1 });
  private child: ChildProcess | undefined;
  private idle: NodeJS.Timeout | undefined;

  constructor(private readonly options: SubprocessOptions) {}

  /** Rejects with `TooCostly` past a limit, and the next task then gets a new process. */
  run<Name extends keyof Served & string>(
    caller: string,
    name: Name,
    input: Parameters<Served[Name]>[0],
  ): Promise<ReturnType<Served[Name]>> {
    return this.queue.run(caller, async () => {
      clearTimeout(this.idle);
      const reply = await this.ask({ name, input }).catch((error: unknown) => {
        this.stop();
        throw error;
      });
      this.idle = setTimeout(() => this.stop(), IDLE_MS).unref();
      if ('error' in reply) throw reply.error;
      return reply.result as ReturnType<Served[Name]>;
    });
  }

  private async ask(request: Request): Promise<Reply> {
    const { activity, timeoutMs } = this.options;
    const child = (this.child ??= this.start());
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise<Reply>((resolve, reject) => {
        const tooSlow = new TooCostly(`${activity} takes over the limit of ${timeoutMs / 1000} s`);
        timer = setTimeout(reject, timeoutMs, tooSlow);
        child.once('message', resolve).once('close', () => reject(this.whyEnded(child)));
        // If it cannot be sent the process has ended, and 'close' says why.
        child.send(request, () => undefined);
      });
    } finally {
      clearTimeout(timer);
      child.removeAllListeners('close');
    }
  }

  private start(): ChildProcess {
    const { file, heapMiB } = this.options;
    const child = fork(file, {
      // Near its limit, parallel collection would take every core from the server.
      execArgv: [`--max-old-space-size=${heapMiB}`, '--single-threaded-gc'],
      // It handles hostile input, so it gets none of the server's secrets and none of its log.
      env: {},
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      serialization: 'advanced',
    });
    // One that is busy would not notice that the server has gone.
    const kill = (): void => void child.kill('SIGKILL');
    process.once('exit', kill);
    const forget = (): void => {
      process.off('exit', kill);
      if (this.child === child) this.child = undefined;
    };
    child.on('exit', forget).on('error', forget).unref();
    child.channel?.unref();
    return child;
  }

  private whyEnded({ exitCode, signalCode }: ChildProcess): Error {
    const { activity, heapMiB, file } = this.options;
    if (signalCode === 'SIGABRT' || signalCode === 'SIGTRAP')
      return new TooCostly(`${activity} needs over the limit of ${heapMiB} MiB of memory`);
    if (signalCode) return new Overloaded(`${activity} was stopped by ${signalCode}`);
    return new Error(`${file} exited with ${exitCode}`);
  }

  private stop(): void {
    this.child?.kill('SIGKILL');
    this.child = undefined;
  }
}

/** The child's side. It ends when the server does, since nothing but their channel keeps it alive. */
export function serveTasks(tasks: Tasks): void {
  process.on('message', ({ name, input }: Request) => {
    try {
      process.send?.({ result: tasks[name]?.(input as never) } satisfies Reply);
    } catch (error) {
      process.send?.({ error: error as Error } satisfies Reply);
    }
  });
}
