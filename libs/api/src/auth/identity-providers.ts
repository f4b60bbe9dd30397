import type { INestApplication } from '@nestjs/common';
import type { OidcIssuer } from '@sluice/application';
import type { IdentityProvider } from '@sluice/client';
import type { FastifyInstance } from 'fastify';
import { PUBLIC } from './route-metadata';

/** Tells the console and `sluice login` where people sign in. The rules and other issuers stay private. */
export function serveIdentityProviders(
  app: INestApplication,
  issuers: readonly OidcIssuer[],
): void {
  const items = issuers.flatMap(({ issuer, signIn }): IdentityProvider[] => {
    if (!signIn) return [];
    const { clientId, scopes, parameters } = signIn;
    return [{ issuer, clientId, scopes, parameters }];
  });
  const body = Buffer.from(JSON.stringify({ items }));
  const fastify = app.getHttpAdapter().getInstance() as FastifyInstance;
  fastify.get('/sign-in.json', PUBLIC, (_request, reply) =>
    reply.type('application/json').header('cache-control', 'no-cache').send(body),
  );
}
