import type { TemplateLibrary } from '@sluice/analysis';
import type { AuditTrail } from '@sluice/audit';
import type { RolloutId } from '@sluice/domain';
import type { ReconcileSchedule, EventLog } from '@sluice/event-store';
import type { RolloutRepository, Saga } from '@sluice/saga';
import type { Access } from './access/principal';
import type { TokenStore } from './access/token-store';
import type { ManifestReader } from './manifest-reader';
import type { RecordKeeper } from './record/record-keeper';

/** Each resolves to whether the object has to move, and rejects if it cannot. */
export type Handover = Record<
  'adopt' | 'disown',
  (id: RolloutId, dryRun: boolean, to?: string) => Promise<boolean>
>;

export interface Ports {
  readonly log: EventLog;
  readonly schedule: ReconcileSchedule;
  readonly repository: RolloutRepository;
  readonly saga: Pick<Saga, 'checkWiring'>;
  readonly templates: TemplateLibrary;
  readonly manifests: ManifestReader;
  readonly audit: AuditTrail;
  readonly handover: Handover;
  readonly access: Access;
  readonly tokens: TokenStore;
  readonly record: RecordKeeper;
  /** Asks for a pass soon. It neither waits nor fails: the stream is already due on the agenda. */
  wake(stream: string): void;
  /** The same, ahead of all other passes, for a stream that has just been appended to. */
  hurry(stream: string): void;
}

export const PORTS = Symbol('Ports');
