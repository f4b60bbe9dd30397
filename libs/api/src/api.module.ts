import { Module } from '@nestjs/common';
import { AuthModule } from './auth/auth.module';
import { GraphqlController } from './graphql/graphql.controller';
import { GraphqlSockets } from './graphql/sockets';
import { OPERATIONS } from './operations';
import { controllerFor } from './rest/operation.controller';
import { WebhookRoute } from './webhooks/webhook-route';

/** REST, GraphQL and webhooks. They only send commands and queries. */
@Module({
  imports: [AuthModule],
  controllers: [...OPERATIONS.map(controllerFor), GraphqlController],
  providers: [GraphqlSockets, WebhookRoute],
})
export class ApiModule {}
