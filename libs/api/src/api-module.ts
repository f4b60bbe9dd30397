import { Module, type DynamicModule } from '@nestjs/common';
import { Door } from './door';
import { GraphqlController } from './graphql/graphql-controller';
import { GraphqlSockets } from './graphql/sockets';
import { RestController } from './rest/rest-controller';
import { WebhookRoute } from './webhooks/webhook-route';

/** REST, GraphQL and webhooks. They only send commands and queries. */
@Module({
  controllers: [RestController, GraphqlController],
  providers: [GraphqlSockets, WebhookRoute],
})
export class ApiModule {
  static behind(door: Door): DynamicModule {
    return { module: ApiModule, providers: [{ provide: Door, useValue: door }] };
  }
}
