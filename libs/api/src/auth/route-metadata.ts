import { RouteConfig } from '@nestjs/platform-fastify';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** It needs no token. Any other route does, and so does a path that has no route. */
    readonly isPublic?: boolean;
    /** It has a priority level of its own. */
    readonly isAbort?: boolean;
  }
}

/** The options of a public route that is no controller's. */
export const PUBLIC = { config: { isPublic: true } };

export const Public = (): MethodDecorator => RouteConfig(PUBLIC.config);
