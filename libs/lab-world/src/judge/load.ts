import type { Answer, Call } from '../stand-ins/calls';
import type { World } from '../stand-ins/world';
import { sleep, type Cancel } from '../support/clock';
import { entry } from '../support/json';
import { seededRandom } from '../support/random';
import type { ExcusedFailures } from './excused-failures';
import type { Entrance, Entrances } from './entrances';

export type Send = (call: Call) => Promise<Answer>;

export interface Counts {
  requests: number;
  dropped: number;
  doomed: number;
}

const CLIENTS = 100;
const CLIENT_STAGGER_MS = 100;
const TICK_MS = 10;
/** A fleet has hundreds of these, each with a few requests a second. */
const [SLOW_RATE, SLOW_TICK_MS] = [2, 250];

/** Open-loop requests from clients that keep their cookies. Each host's go to its entrances in turn. */
export class Load {
  readonly counts: Counts = { requests: 0, dropped: 0, doomed: 0 };
  /** The first dropped request, in words. */
  firstDrop: { readonly at: number; readonly text: string } | undefined;
  private readonly random = seededRandom(1);
  private readonly cookies = new Map<Entrance, string[]>();
  private underWay = 0;
  private turn = 0;
  private cancel: Cancel = () => undefined;

  constructor(
    private readonly world: World,
    private readonly entrances: Entrances,
    private readonly excused: ExcusedFailures,
  ) {}

  start(send: Send): void {
    const { clock } = this.world;
    const startedAt = clock.now();
    let [tickedAt, owed] = [startedAt, 0];
    const tick = (): void => {
      const now = clock.now();
      owed += ((now - tickedAt) * this.world.settings.rate) / 1000;
      tickedAt = now;
      const clients = Math.min(CLIENTS, 1 + Math.floor((now - startedAt) / CLIENT_STAGGER_MS));
      for (; owed >= 1; owed--) this.sendToEachHost(send, clients);
      this.cancel = clock.after(
        this.world.settings.rate > SLOW_RATE ? TICK_MS : SLOW_TICK_MS,
        tick,
      );
    };
    tick();
  }

  /** Resolves when the requests under way have ended. */
  async stop(): Promise<void> {
    this.cancel();
    while (this.underWay > 0) await sleep(this.world.clock, TICK_MS);
  }

  private sendToEachHost(send: Send, clients: number): void {
    const byHost = new Map<string, Entrance[]>();
    for (const each of this.entrances.all()) entry(byHost, each.call.host, () => []).push(each);
    for (const entrances of byHost.values()) {
      const entrance = entrances[this.turn % entrances.length];
      if (entrance) void this.request(send, entrance, Math.floor(this.random() * clients));
    }
    this.turn++;
  }

  private async request(send: Send, entrance: Entrance, client: number): Promise<void> {
    const { counts } = this;
    const cookies = entry(this.cookies, entrance, () => []);
    const at = this.world.clock.now();
    this.underWay++;
    const offered = entrance.route?.legs.map((leg) => leg.lane) ?? [];
    const { status, lane, version, cookie, isFromRealRouter } = await send({
      ...entrance.call,
      cookie: cookies[client],
    });
    this.underWay--;
    counts.requests++;
    if (cookie) cookies[client] = cookie;
    if (version !== undefined) return;
    const suspects = lane ? [lane] : isFromRealRouter ? offered : [];
    if (suspects.some((each) => this.excused.excuses(each, at))) counts.doomed++;
    else {
      counts.dropped++;
      this.firstDrop ??= { at, text: `${status || 'a reset'} from ${entrance.name}` };
    }
  }
}
