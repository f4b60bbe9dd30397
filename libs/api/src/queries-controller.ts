import { Controller, Get, Inject, Param, Query } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { GetHistory, GetRollout, ListRollouts } from '@sluice/application';
import type { HistoryPage } from '@sluice/client';
import type { RolloutStatus } from '@sluice/domain';
import { Operation } from './operation';
import { historyPage, rolloutList, rolloutStatus } from './replies';
import { historyQuery, namespacePath, parse, rolloutPath } from './requests';

@Controller('v1')
export class QueriesController {
  constructor(@Inject(QueryBus) private readonly bus: QueryBus) {}

  @Get('rollouts')
  @Operation({ summary: 'List the rollouts of all namespaces', reply: rolloutList })
  async listAllRollouts(): Promise<{ items: readonly RolloutStatus[] }> {
    return { items: await this.bus.execute(new ListRollouts()) };
  }

  @Get('namespaces/:namespace/rollouts')
  @Operation({ summary: "List a namespace's rollouts", path: namespacePath, reply: rolloutList })
  async listRollouts(@Param() path: unknown): Promise<{ items: readonly RolloutStatus[] }> {
    return {
      items: await this.bus.execute(new ListRollouts(parse(namespacePath, path).namespace)),
    };
  }

  @Get('namespaces/:namespace/rollouts/:name')
  @Operation({ summary: "Read a rollout's status", path: rolloutPath, reply: rolloutStatus })
  getRollout(@Param() path: unknown): Promise<RolloutStatus> {
    return this.bus.execute(new GetRollout(parse(rolloutPath, path)));
  }

  @Get('namespaces/:namespace/rollouts/:name/history')
  @Operation({
    summary: "Read a rollout's events, oldest first",
    path: rolloutPath,
    query: historyQuery,
    reply: historyPage,
  })
  async getHistory(@Param() path: unknown, @Query() query: unknown): Promise<HistoryPage> {
    const { cursor = '0', limit } = parse(historyQuery, query);
    const history = await this.bus.execute(
      new GetHistory(parse(rolloutPath, path), Number(cursor), limit),
    );
    const items = history.events.map((event) => {
      const { version, type, summary, step, compensation, origin, data, hash } = event;
      const at = new Date(event.at).toISOString();
      return { version, at, type, summary, step, compensation, ...origin, data, hash };
    });
    return { items, nextCursor: history.next?.toString() };
  }
}
