import type { INestApplication } from '@nestjs/common';
import { type OidcIssuer } from '@sluice/application';
import type { FastifyInstance } from 'fastify';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PUBLIC } from './auth/route-metadata';

/** A fixed list, so that no request ever names a file. */
const FILES = [
  { route: '/', file: 'index.html', type: 'text/html' },
  { route: '/console/main.js', file: 'main.js', type: 'text/javascript' },
  { route: '/console/styles.css', file: 'styles.css', type: 'text/css' },
  { route: '/console/icon.svg', file: 'icon.svg', type: 'image/svg+xml' },
];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

const HEADERS = {
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};

/** Serves the built console in `folder`. It holds no data, so it needs no token. */
export function serveConsole(
  app: INestApplication,
  folder: string,
  issuers: readonly OidcIssuer[],
): void {
  const fastify = app.getHttpAdapter().getInstance() as FastifyInstance;
  // The page gets its tokens from the identity provider itself.
  const origins = issuers
    .flatMap(({ issuer, signIn }) => (signIn ? [issuer, ...signIn.origins] : []))
    .map((url) => new URL(url).origin);
  const policy = [...POLICY, ["connect-src 'self'", ...origins].join(' ')].join('; ');
  for (const { route, file, type } of FILES) {
    const body = readFileSync(join(folder, file));
    const etag = `"${createHash('sha256').update(body).digest('base64url')}"`;
    fastify.get(route, PUBLIC, (request, reply) => {
      reply.headers({ ...HEADERS, 'content-security-policy': policy, etag });
      if (request.headers['if-none-match'] === etag) return reply.code(304).send();
      return reply.type(`${type}; charset=utf-8`).send(body);
    });
  }
}
