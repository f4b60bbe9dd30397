import { applyDecorators, Controller, Inject, Post, Req } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { ApplyManifests, CommandRollout, type Executed } from '@sluice/application';
import type { ApplyReply, CommandBodies, CommandReply, TemplateReply } from '@sluice/client';
import { formatRolloutId, type RolloutId } from '@sluice/domain';
import type { FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { Operation } from './operation';
import { ProblemError } from './problems';
import { applyReply, commandReply } from './replies';
import * as requests from './requests';

function Verb<Name extends keyof CommandBodies>(
  verb: Name,
  body: z.ZodObject & z.ZodType<CommandBodies[Name]>,
  summary: string,
): MethodDecorator {
  return applyDecorators(
    Post(`namespaces/:namespace/rollouts/:name/${verb}`),
    Operation({ summary, path: requests.rolloutPath, body, reply: commandReply }),
  );
}

@Controller('v1')
export class CommandsController {
  constructor(@Inject(CommandBus) private readonly bus: CommandBus) {}

  @Post('apply')
  @Operation({
    summary:
      'Create or update the Rollouts and analysis templates in some manifests, once all are checked',
    body: requests.applyBody,
    reply: applyReply,
  })
  async apply(@Req() request: FastifyRequest): Promise<ApplyReply> {
    const { reason, ...manifests } = requests.parse(requests.applyBody, request.body);
    const caller = requests.callerOf(request.headers, reason);
    const { rollouts, templates, warnings } = await this.bus.execute(
      new ApplyManifests(manifests, caller),
    );
    const names = rollouts.map(({ id }) => formatRolloutId(id));
    const replies = rollouts.map((executed, index) => {
      const before = names.slice(0, index).join(', ') || 'nothing';
      return replyTo(executed.id, executed, `${names[index]} was refused (${before} applied): `);
    });
    const filed = templates.map(({ namespace, name, clusterScope, changed }): TemplateReply => ({
      ...(clusterScope
        ? { kind: 'ClusterAnalysisTemplate' }
        : { kind: 'AnalysisTemplate', namespace }),
      name,
      result: changed ? 'accepted' : 'unchanged',
    }));
    return { rollouts: replies, templates: filed, warnings };
  }

  @Verb('set-image', requests.setImageBody, "Release a new image of a rollout's container")
  setImage(@Req() request: FastifyRequest): Promise<CommandReply> {
    const { reason, ...change } = requests.parse(requests.setImageBody, request.body);
    return this.send(request, { type: 'setImage', ...change }, reason);
  }

  @Verb('scale', requests.scaleBody, 'Change the number of replicas')
  scale(@Req() request: FastifyRequest): Promise<CommandReply> {
    const { reason, replicas } = requests.parse(requests.scaleBody, request.body);
    return this.send(request, { type: 'scale', replicas }, reason);
  }

  @Verb('promote', requests.promoteBody, 'End a pause, skip a step, or skip all steps')
  promote(@Req() request: FastifyRequest): Promise<CommandReply> {
    const { reason, full } = requests.parse(requests.promoteBody, request.body);
    return this.send(request, { type: full ? 'promoteFull' : 'promote' }, reason);
  }

  @Verb('pause', requests.plainBody, 'Hold the release where it is')
  pause(@Req() request: FastifyRequest): Promise<CommandReply> {
    return this.sendPlain(request, 'pause');
  }

  @Verb('abort', requests.plainBody, 'Return all traffic to the stable revision')
  abort(@Req() request: FastifyRequest): Promise<CommandReply> {
    return this.sendPlain(request, 'abort');
  }

  @Verb('retry', requests.plainBody, 'Start an aborted release again')
  retry(@Req() request: FastifyRequest): Promise<CommandReply> {
    return this.sendPlain(request, 'retry');
  }

  @Verb('undo', requests.undoBody, 'Release an earlier revision')
  undo(@Req() request: FastifyRequest): Promise<CommandReply> {
    const { reason, toRevision } = requests.parse(requests.undoBody, request.body);
    return this.send(request, { type: 'undo', toRevision }, reason);
  }

  @Verb('restart', requests.restartBody, 'Replace the pods')
  restart(@Req() request: FastifyRequest): Promise<CommandReply> {
    const { reason, delayMs } = requests.parse(requests.restartBody, request.body);
    return this.send(request, { type: 'restart', delayMs }, reason);
  }

  @Verb('remove', requests.plainBody, 'Stop managing a rollout, leaving its pods serving')
  remove(@Req() request: FastifyRequest): Promise<CommandReply> {
    return this.sendPlain(request, 'remove');
  }

  @Verb('attest', requests.attestBody, 'Vouch that the routers do what Sluice wrote')
  attest(@Req() request: FastifyRequest): Promise<CommandReply> {
    const { reason } = requests.parse(requests.attestBody, request.body);
    return this.send(request, { type: 'attest' }, reason);
  }

  private sendPlain(
    request: FastifyRequest,
    type: 'pause' | 'abort' | 'retry' | 'remove',
  ): Promise<CommandReply> {
    return this.send(request, { type }, requests.parse(requests.plainBody, request.body).reason);
  }

  private async send(
    request: FastifyRequest,
    command: CommandRollout['command'],
    reason: string | undefined,
  ): Promise<CommandReply> {
    const id = requests.parse(requests.rolloutPath, request.params);
    const caller = requests.callerOf(request.headers, reason);
    return replyTo(id, await this.bus.execute(new CommandRollout(id, command, caller)));
  }
}

function replyTo(id: RolloutId, { outcome, version }: Executed, refusalPrefix = ''): CommandReply {
  if (outcome.result === 'refused') {
    throw new ProblemError(outcome.code, refusalPrefix + outcome.message);
  }
  return { ...id, result: outcome.result, message: outcome.message, version };
}
