import { compareWithRecord, Unreachable } from '@sluice/application';
import { PostgresRecordCheck, type Database } from '@sluice/event-store';
import { RecordConfigMap, RecordNotSetUp, type KubeClient } from '@sluice/kubernetes';
import type { Settings } from '../settings';
import { failure, ok, warning, type Finding } from './findings';

export async function checkRecord(
  kube: KubeClient,
  database: Database,
  { recordPlace }: Pick<Settings, 'recordPlace'>,
): Promise<Finding> {
  const configMap = new RecordConfigMap(kube, recordPlace);
  try {
    const { record, end, fault } = await compareWithRecord(
      configMap,
      new PostgresRecordCheck(database),
    );
    if (!record && end.head === '0:') return ok('there is no event to record yet');
    if (!record) {
      const mend = 'start the server, which makes it, or set SLUICE_RECORD as the server has it';
      return warning(`there is no record in ${configMap.description}`, mend);
    }
    if (!fault) return ok(`the log has all that ${configMap.description} knows of`);
    // This is how every restore begins, and it keeps no server from starting.
    return warning(
      fault,
      'after a deliberate restore, start the server and run sluice audit acknowledge --reason TEXT. A second installation needs a SLUICE_INSTANCE_ID of its own',
    );
  } catch (error) {
    if (!(error instanceof RecordNotSetUp || error instanceof Unreachable)) throw error;
    return failure(error.message, `let Sluice read ${configMap.description}, or set SLUICE_RECORD`);
  }
}
