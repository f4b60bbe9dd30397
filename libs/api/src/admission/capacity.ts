import type { Principal } from '@sluice/client';
import { FairQueue, Quota, Subprocess, type Release } from '@sluice/limits';
import { join } from 'node:path';
import type { PARSER_TASKS } from '../parsing/parser-tasks';

/** Each has a `Capacity` of its own, so a flood at one level leaves the others theirs. */
export type PriorityLevel = 'anonymous' | 'view' | 'operate' | 'abort';

/** Even a caller whose own script has used up its rate and its quotas can still abort. */
export function levelOf({ grants }: Principal, isAbort = false): PriorityLevel {
  if (grants.every(({ role }) => role === 'view')) return 'view';
  return isAbort ? 'abort' : 'operate';
}

export type Resource = 'requests' | 'streams' | 'exports' | 'sockets' | 'bodies' | 'replies';
export type Work = 'query' | 'scan' | 'turn';

/** One caller's way to the capacity of its level. */
export interface Share {
  /** Throws `OverQuota` or `Overloaded`. Bodies and replies are counted in bytes. */
  take(resource: Resource, amount?: number): Release;
  /** A `scan` reads the whole log. A `turn` is synchronous, and gets a turn of the event loop. */
  queue<Result>(work: Work, task: () => Result | Promise<Result>): Promise<Result>;
  /** Runs in the level's subprocess. */
  parse<Name extends keyof Tasks>(
    name: Name,
    input: Parameters<Tasks[Name]>[0],
  ): Promise<ReturnType<Tasks[Name]>>;
}

type Tasks = typeof PARSER_TASKS;

const MiB = 2 ** 20;
const BYTES = { perCaller: 16 * MiB, total: 48 * MiB };

/** What the callers of one priority level may use at once on this replica. */
export class Capacity {
  private readonly quotas: Record<Resource, Quota> = {
    requests: new Quota({ perCaller: 1000, total: 2000 }, (n) => `${n} requests under way`),
    streams: new Quota({ perCaller: 100, total: 500 }, (n) => `${n} streams open`),
    // Each holds a page of a thousand events for as long as its reader takes.
    exports: new Quota({ perCaller: 4, total: 16 }, (n) => `${n} exports under way`),
    sockets: new Quota({ perCaller: 100, total: 500 }, (n) => `${n} WebSockets open`),
    bodies: new Quota(BYTES, (n) => `${n / MiB} MiB of request bodies under way`),
    replies: new Quota(BYTES, (n) => `${n / MiB} MiB of replies unread`),
  };
  /** Fewer than the database has connections, so a command never waits behind a backlog of reads. */
  private readonly queues: Record<Work, FairQueue> = {
    query: new FairQueue({ perCaller: 2, total: 3 }),
    scan: new FairQueue({ perCaller: 1, total: 1 }),
    turn: new FairQueue({ perCaller: 1, total: 1 }),
  };
  private readonly parser: Subprocess<Tasks>;

  constructor(dist: string) {
    this.parser = new Subprocess({
      file: join(dist, 'parser-process.js'),
      activity: 'parsing the request',
      heapMiB: 96,
      timeoutMs: 10_000,
    });
  }

  shareOf(caller: string): Share {
    return {
      take: (resource, amount) => this.quotas[resource].take(caller, amount),
      queue: (work, task) => this.queues[work].run(caller, task),
      parse: (name, input) => this.parser.run(caller, name, input),
    };
  }
}
