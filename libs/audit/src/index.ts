export { AuditTrail, type Delivery, type Scope, type Search } from './audit-trail';
export { DENIALS, type Denial } from './entries';
export { EXPORT_FORMATS, exportText, type ExportFormat } from './export';
export { historyEntryOf, Narrator, tell, type Change, type Told } from './narrator';
export { readExport, streamIn } from './read-export';
export { diff, foldTo, isMoment, NoSuchMoment, replay } from './replay';
export { timelinesOf } from './timelines';
