// What the log says that members and runs did. It keeps its own books, and uses none of Sluice's folds.
import type { StoredEvent } from '@sluice/event-store';

interface Data {
  readonly revision?:
    string | { hash: string; template: { spec: { containers: { image: string }[] } } };
  readonly run?: number;
  readonly images?: readonly string[];
  readonly rollout?: {
    readonly cluster?: string;
    readonly namespace: string;
    readonly name: string;
  };
  readonly members?: readonly unknown[];
  readonly steps?: readonly unknown[];
  readonly index?: number;
  readonly gate?: string;
  readonly gates?: readonly unknown[];
  readonly rollsBack?: boolean;
  readonly unfinished?: string;
}

/** An event, with the image of the revision that it names. */
export interface Fact extends Omit<StoredEvent, 'data'> {
  readonly data: Data;
  readonly image?: string | undefined;
}

export class History {
  readonly facts: readonly Fact[];

  constructor(events: readonly StoredEvent[]) {
    const images = new Map<string, string | undefined>();
    this.facts = events.map((event) => {
      const data = event.data as Data;
      const { revision } = data;
      if (typeof revision === 'object')
        images.set(revision.hash, revision.template.spec.containers[0]?.image);
      return {
        ...event,
        data,
        image: images.get(typeof revision === 'object' ? revision.hash : (revision ?? '')),
      };
    });
  }

  /** Those of a stream that come before `fact`. */
  before(fact: Fact, stream: string, ...types: readonly string[]): readonly Fact[] {
    return this.facts.filter(
      (each) =>
        each.position < fact.position && each.stream === stream && types.includes(each.type),
    );
  }

  /** The same, of one run. */
  ofRun(fact: Fact, ...types: readonly string[]): readonly Fact[] {
    return this.before(fact, fact.stream, ...types).filter(
      ({ data }) => data.run === fact.data.run,
    );
  }

  /** Each time that a member got another stable revision. */
  stables(fact: Fact, member: string): readonly Fact[] {
    return this.before(fact, member, 'ReleasePromoted', 'RolledBack', 'FallbackReplaced');
  }

  /** The start of the release that a member is in, if it is in one. */
  releaseOf(fact: Fact, member: string): Fact | undefined {
    let release: Fact | undefined;
    const ends = ['ReleasePromoted', 'ReleaseAborted', 'ReleaseSuperseded'];
    for (const each of this.before(fact, member, 'ReleaseStarted', 'RolledBack', ...ends)) {
      if (each.type === 'ReleaseStarted') release = each;
      else if (each.type === 'RolledBack' || each.image === release?.image) release = undefined;
    }
    return release;
  }

  /** What has happened at a member's gates since it was last asked for the image. */
  atGates(fact: Fact, image: string | undefined): readonly Fact[] {
    const own = this.before(
      fact,
      fact.stream,
      'RevisionRequested',
      'GateApproved',
      'GatesOverridden',
    ).filter((each) => each.image === image);
    return own.slice(own.findLastIndex(({ type }) => type === 'RevisionRequested'));
  }
}
