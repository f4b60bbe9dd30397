// What is done to every Rollout. Each act ends with one version Healthy and serving alone.
import { livePods, tagOf } from '@sluice/lab-world';
import { firstMismatch } from '../scenario/checks';
import type { Releases } from './releases';

/** Resolves to what it did, in words. */
type Act = (releases: Releases) => Promise<string>;

export const ACTS: Readonly<Record<string, Act>> = {
  release,
  supersession,
  abort,
  scale,
  restart,
  undo,
};

async function release(releases: Releases): Promise<string> {
  const { stable } = releases;
  const version = await releases.start();
  await releases.finish(version);
  return `${version} replaced ${stable}`;
}

/**
 * Interrupts a release once it is under way. One with no pause may be promoted first, which would
 * prove nothing, so then another is interrupted as soon as it has a pod.
 */
async function interrupted(
  releases: Releases,
  interrupt: (version: string) => Promise<string>,
): Promise<string> {
  const hasPod = (version: string): boolean => livePods(releases.player.world, version).length > 0;
  for (const isReached of [(version: string): boolean => releases.isUnderWay(version), hasPod]) {
    const version = await releases.start();
    const isTooLate = (): boolean => releases.promoted.has(version);
    await releases.until(() =>
      isReached(version) || isTooLate() ? undefined : `${version} has not got under way`,
    );
    if (isTooLate()) {
      await releases.finish(version);
      continue;
    }
    const done = await interrupt(version);
    if (!isTooLate()) return done;
  }
  throw new Error('each release was promoted before it could be interrupted');
}

async function supersession(releases: Releases): Promise<string> {
  const { onNewRevision } = releases.spec.settings;
  if (onNewRevision === 'supersede') {
    return interrupted(releases, async (version) => {
      const newer = await releases.start();
      await releases.finish(newer);
      return `${newer} superseded ${version}`;
    });
  }
  const version = await releases.start();
  await releases.until(() =>
    livePods(releases.player.world, version).length > 0 ? undefined : `${version} has no pod`,
  );
  const newer = await releases.start();
  if (onNewRevision === 'reject') await releases.player.play({ deploy: version });
  await releases.finish(onNewRevision === 'reject' ? version : newer);
  return `${newer} arrived during ${version}, under the policy ${onNewRevision}`;
}

/** Afterwards the manifest is reverted, as its owner would do. */
function abort(releases: Releases): Promise<string> {
  const { player, spec } = releases;
  return interrupted(releases, async (version) => {
    const { stable } = releases;
    const kept = spec.settings.abortScaleDownDelayMs === 'forever' ? version : undefined;
    await player.play('abort');
    await releases.until(() =>
      releases.promoted.has(version)
        ? undefined
        : (firstMismatch({ phase: 'Degraded' }, player) ?? releases.whyNotAlone(stable, kept)),
    );
    await player.play({ deploy: stable });
    await releases.finish(stable);
    return `${version} was aborted, and ${stable} served on`;
  });
}

/** A single replica has to go up before it can go down. */
async function scale(releases: Releases): Promise<string> {
  const { replicas, stable } = releases;
  const sizes = [replicas === 1 ? 2 : Math.floor(replicas / 2), replicas];
  for (const size of sizes) {
    releases.replicas = size;
    await releases.player.play({ scale: size });
    await releases.finish(stable);
  }
  return `from ${[replicas, ...sizes].join(' to ')} replicas`;
}

async function restart(releases: Releases): Promise<string> {
  const { player, stable } = releases;
  await player.play('restart');
  await releases.until(() => firstMismatch({ replaced: stable }, player));
  await releases.finish(stable);
  return `every pod of ${stable} was replaced`;
}

/** Which revision an undo goes back to is for the controller, or for kubectl, to say. */
async function undo(releases: Releases): Promise<string> {
  const { player, stable, promoted, spec } = releases;
  const newest = (): string => tagOf(player.status?.revisions[0]?.images[0] ?? `:${stable}`);
  // With no history there is nothing to undo to, and its owner would apply the old manifest.
  const former = [...promoted].findLast((version) => version !== stable);
  const hasHistory = spec.settings.revisionHistoryLimit > 0;
  await player.play(hasHistory ? 'undo' : { deploy: former });
  await releases.until(() => (newest() === stable ? 'no earlier revision is released' : undefined));
  const version = newest();
  await releases.finish(version);
  return `${version} replaced ${stable}${hasHistory ? '' : ', by an edit, as no history is kept'}`;
}
