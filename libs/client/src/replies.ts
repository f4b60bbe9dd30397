import type { z } from 'zod';
import type * as schemas from './schemas';

type DeepReadonly<T> = T extends object ? { readonly [Key in keyof T]: DeepReadonly<T[Key]> } : T;

/** The type of a reply that has this schema. */
export type Infer<Schema> = DeepReadonly<z.infer<Schema>>;

export interface Page<Item> {
  readonly items: readonly Item[];
  /** Pass it as `cursor` for the next page. Absent on the last. */
  readonly nextCursor?: string;
}

export type CommandReply = Infer<typeof schemas.commandReply>;
export type HandoverReply = Infer<typeof schemas.handoverReply>;
export type HandoverPage = Infer<typeof schemas.handoverPage>;
export type HandoverItem = HandoverPage['items'][number];
export type ApplyReply = Infer<typeof schemas.applyReply>;
export type TemplateReply = ApplyReply['templates'][number];
export type NamespaceReply = Infer<typeof schemas.namespaceReply>;
export type NamespaceFreeze = Infer<typeof schemas.freezeList>['items'][number];
export type Status = Infer<typeof schemas.rolloutStatus>;
export type Fleet = Infer<typeof schemas.fleet>;
export type HistoryEntry = Infer<typeof schemas.historyEntry>;
export type Outcome = Infer<typeof schemas.outcome>;
export type Drain = Infer<typeof schemas.drain>;
/** RFC 9457. */
export type Problem = Infer<typeof schemas.problem>;

export interface WebhookReply {
  readonly message: string;
  readonly matches: readonly (Omit<CommandReply, 'result'> & {
    readonly result: CommandReply['result'] | 'refused';
  })[];
  /** Absent unless a train follows the repository. */
  readonly trains?: readonly (Omit<TrainReply, 'result'> & {
    readonly result: TrainReply['result'] | 'refused';
  })[];
}

/** Where people can sign in with a browser. Sluice is a public client there, so none of this is secret. */
export interface IdentityProvider {
  readonly issuer: string;
  readonly clientId: string;
  readonly scopes: readonly string[];
  /** Further ones for the authorization request. */
  readonly parameters: Readonly<Record<string, string>>;
}

export type ClusterSummary = Infer<typeof schemas.clusterList>['items'][number];

/** Its cluster and its namespace may be `*`. */
export type Grant = Infer<typeof schemas.grant>;
/** Who is calling, once they have proved it. Its name is what the history calls them. */
export type Principal = Infer<typeof schemas.principal>;
export type IssuedToken = Infer<typeof schemas.issuedToken>;
export type Token = Omit<IssuedToken, 'secret'>;
export type RevokedToken = Required<Infer<typeof schemas.token>>;

/** Tokens, and the freezes of namespaces, are in the log too. They are about no rollout. */
export type AuditEntry = Infer<typeof schemas.auditPage>['items'][number];
export type AuditPage = Page<AuditEntry> & Pick<Infer<typeof schemas.auditPage>, 'archivedUntil'>;
export type Verification = Infer<typeof schemas.verification>;
export type Acknowledgement = Infer<typeof schemas.acknowledgement>;
export type Delivery = Infer<typeof schemas.deliveryList>['items'][number];
/** One release, from its request to the end of what it set off. */
export type Timeline = Infer<typeof schemas.timelinePage>['items'][number];
export type TimelinePage = Page<Timeline> & Pick<Outline, 'archivedThrough'>;
export type TimelineEntry = Timeline['entries'][number];
export type TrafficPoint = Timeline['traffic'][number];
export type MetricSeries = Timeline['metrics'][number];
/** How long a rollout's history is, and where its turning points are. */
export type Outline = Infer<typeof schemas.outline>;
/** A rollout as it was. The log holds the pods that were asked for, and not those that were ready. */
export type Moment = Infer<typeof schemas.moment>;
/** In a change, `before` is absent for what is new, and `after` for what has gone. */
export type Diff = Infer<typeof schemas.diff>;

export type ShadowReport = Infer<typeof schemas.shadowReport>;
export type ShadowSummary = Infer<typeof schemas.shadowSummary>;
export type ShadowReleasePage = Infer<typeof schemas.shadowReleasePage>;
export type ShadowRelease = Infer<typeof schemas.shadowRelease>;
/** A time in which requests could fail. */
export type ShadowWindow = Infer<typeof schemas.shadowWindow>;
/** A time in which shadow mode could not tell. */
export type BlindSpot = Infer<typeof schemas.blindSpot>;

export type TrainReply = Infer<typeof schemas.trainReply>;
export type TrainStatus = Infer<typeof schemas.trainStatus>;
export type RunStatus = Infer<typeof schemas.runStatus>;
export type TrainEntry = Infer<typeof schemas.trainHistoryPage>['items'][number];
export type ClosedGate = Infer<typeof schemas.closedGate>;
