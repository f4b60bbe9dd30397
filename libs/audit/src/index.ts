export { Archiver } from './archive/archiver';
export { mergedRows, verifyRest, verifyWhole, type RowSource } from './archive/with-archives';
export { AuditTrail, type Scope, type Search } from './audit-trail';
export { type Dated, deselectedAt, laneEmptiedAt } from './drain-start';
export { DENIALS, type Denial } from './entries';
export { EXPORT_FORMATS, exportText, type ExportFormat } from './export';
export { Masks, QUOTING, type Mask } from './masking/mask';
export { withoutLiteralsOf } from './masking/quotations';
export {
  historyEntryOf,
  iso,
  EventDescriber,
  describeStored,
  type Change,
  type DescribedEvent,
} from './event-describer';
export { ArchivedMoment, NoSuchMoment, type History } from './history';
export { outlineOf } from './outline';
export { readExport, streamIn, type ExportedRow } from './read-export';
export { diff, foldTo, isMoment, replay, versionAt } from './replay';
export { releasesIn } from './timelines';
