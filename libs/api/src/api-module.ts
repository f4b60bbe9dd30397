import { Module, type INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { CommandsController } from './commands-controller';
import { jsonSchema } from './operation';
import { QueriesController } from './queries-controller';
import { problem } from './replies';

@Module({ controllers: [CommandsController, QueriesController] })
export class ApiModule {}

/** Serves the API's description at /openapi.json. */
export function serveOpenApi(app: INestApplication): void {
  const about = new DocumentBuilder()
    .setTitle('Sluice')
    .setDescription('Commands and queries for rollouts. A 200 to a command means it is in the log.')
    .setVersion('1')
    .build();
  const document = SwaggerModule.createDocument(app, about, {
    include: [ApiModule],
    operationIdFactory: (_controller, method) => method,
  });
  const schemas = { ...document.components?.schemas, Problem: jsonSchema(problem) };
  SwaggerModule.setup(
    'openapi',
    app,
    { ...document, components: { schemas } },
    {
      ui: false,
      raw: ['json'],
      jsonDocumentUrl: 'openapi.json',
    },
  );
}
