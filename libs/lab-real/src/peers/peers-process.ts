// The process that `rehearseWithPeers` starts in a network namespace.
import { rehearse, rehearseRollout, type OpenStage } from '@sluice/lab-rehearsal';
import { messageOf } from '@sluice/util';
import { readFileSync, writeFileSync } from 'node:fs';
import { RealCluster } from '../cluster/real-cluster';
import { throughArgoCd } from './git-ops-stage';
import { openPeerStage, type PeerStage } from './peer-stage';
import { findPeers } from './peers';
import type { Job } from './rehearse-with-peers';

const [input = '', output = ''] = process.argv.slice(2);
const { scenario, rehearsal, via, application, command, transcript } = JSON.parse(
  readFileSync(input, 'utf8'),
) as Job;
try {
  const { installed, missing } = await findPeers(scenario.objects);
  const cluster = await RealCluster.start({ databases: command === undefined });
  let stage: PeerStage | undefined;
  const open: OpenStage = async (options) => {
    stage = await openPeerStage(cluster, installed, scenario.objects, { ...options, command });
    return via === 'argocd' ? throughArgoCd(stage, cluster.plane, application) : stage;
  };
  const options = { via: via === 'argocd' ? 'object' : via, transcript } as const;
  const verdict = await (rehearsal
    ? rehearseRollout(rehearsal, open, options)
    : rehearse(scenario, open, options));
  const peers = [...(stage?.summary() ?? []), ...(via === 'argocd' ? ['Argo CD'] : []), ...missing];
  writeFileSync(output, JSON.stringify({ ...verdict, peers }));
  await cluster.stop();
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}
process.exit();
