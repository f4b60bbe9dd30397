// What a dialog needs to know of an action, whether that is on a rollout or on a train.
import type { CommandReply, Principal, SluiceClient } from '@sluice/client';
import type { ComponentChildren } from 'preact';

/** What the dialog's fields hold. */
export interface Answers {
  readonly reason: string;
  readonly full?: boolean;
  readonly until?: string;
  /** Of the revision to go back to. Its number changes when someone asks for it again. */
  readonly hash?: string;
  readonly container?: string;
  readonly image?: string;
  readonly images?: string;
  /** An override is to pass approvals too. */
  readonly approvals?: boolean;
  /** An aborted run is to leave what it has promoted. */
  readonly hold?: boolean;
}

export interface Editing<State> {
  readonly status: State;
  readonly answers: Answers;
  readonly edit: (changes: Partial<Answers>) => void;
}

export interface Wording {
  readonly question: string;
  readonly effects: readonly (string | false | undefined)[];
  readonly warning?: string | false;
}

/** Once any field but `send` has changed, its subject has moved on. */
export interface Offer extends Wording {
  readonly body?: object;
  /** The server refuses the command once the rollout has been changed since. */
  readonly ifVersion?: number;
  /** The same, except that the steps of a release do not count. */
  readonly ifRequestVersion?: number;
  send(
    client: SluiceClient,
    reason: string,
    idempotencyKey: string,
  ): Promise<Pick<CommandReply, 'result' | 'message'>>;
}

export interface Dialog<State> {
  readonly label: string;
  readonly style?: 'primary' | 'danger';
  readonly subject: Subject<State>;
  /** Undefined if it does not apply, or the user's roles do not allow it. */
  offer(status: State, answers: Answers, principal: Principal): Offer | undefined;
  /** Those besides the reason. */
  fields?(editing: Editing<State>, principal: Principal): ComponentChildren;
}

export interface Subject<State> {
  readonly noun: string;
  nameOf(status: State): string;
  messageOf(status: State): string | undefined;
}

export interface Chosen<State> {
  readonly dialog: Dialog<State>;
  readonly chosenAt: State;
}
