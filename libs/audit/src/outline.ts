import type { Outline } from '@sluice/client';
import { decodeEvent, type RolloutEvent } from '@sluice/domain';
import { type History, lastVersionOf } from './history';

/** It folds nothing, so it is quick however long the history is. */
export function outlineOf(history: History): Outline {
  const marks = history.events.flatMap((stored) => {
    const kind = markOf(decodeEvent(stored));
    return kind ? [{ version: stored.version, kind }] : [];
  });
  return { version: lastVersionOf(history), archivedThrough: history.base?.version, marks };
}

function markOf(event: RolloutEvent): Outline['marks'][number]['kind'] | undefined {
  switch (event.type) {
    case 'ReleaseStarted':
    case 'ReleasePromoted':
      return 'release';
    case 'ReleaseAborted':
    case 'ReleaseSuperseded':
    case 'RevisionDropped':
    case 'RolledBack':
      return 'withdrawal';
    case 'RevisionDrained':
      return 'drain';
    case 'TrafficSettled':
      return event.drained.length > 0 ? 'drain' : undefined;
    default:
      return undefined;
  }
}
