import { commands } from './cases/commands';
import { consoleViews } from './cases/console';
import { everyday } from './cases/everyday';
import { fleetCalls } from './cases/fleet-calls';
import { fleet, fleetModel } from './cases/fleet';
import { flood } from './cases/flood';
import { growth } from './cases/growth';
import { handover } from './cases/handover';
import { history } from './cases/history';
import { idle } from './cases/idle';
import { largeFleet } from './cases/large-fleet';
import { memory } from './cases/memory';
import { react } from './cases/react';
import { release } from './cases/release';
import { rollback } from './cases/rollback';
import { soak } from './cases/soak';
import { train } from './cases/train';
import { trainWaits } from './cases/train-waits';
import type { Figure } from './measure';
import type { BenchOptions } from './testbed';

export const BENCHMARKS: ReadonlyMap<string, (options: BenchOptions) => Promise<Figure[]>> =
  new Map(
    Object.entries({
      release,
      everyday,
      rollback,
      react,
      fleet,
      'fleet-calls': fleetCalls,
      'fleet-model': fleetModel,
      train,
      'train-waits': trainWaits,
      handover,
      idle,
      memory,
      'large-fleet': largeFleet,
      commands,
      flood,
      history,
      growth,
      console: consoleViews,
      soak,
    }),
  );
