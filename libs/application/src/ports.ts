import type { TemplateLibrary } from '@sluice/analysis';
import type { Agenda, EventLog } from '@sluice/event-store';
import type { Journal, Saga } from '@sluice/saga';

export interface Ports {
  readonly log: EventLog;
  readonly agenda: Agenda;
  readonly journal: Journal;
  readonly saga: Pick<Saga, 'checkWiring'>;
  readonly templates: TemplateLibrary;
  /** Asks for a pass soon. It neither waits nor fails: the stream is already due on the agenda. */
  wake(stream: string): void;
}

export const PORTS = Symbol('Ports');
