import type { MetricService } from '@sluice/lab-rehearsal';
import { createServer } from 'node:http';
import { serveOnLoopback, type Endpoint } from './processes';

/** Serves scripted metrics on loopback, where any controller's `web` provider can ask for them. */
export function serveMetrics(answer: MetricService): Promise<Endpoint> {
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    answer(request.url ?? '/').then(
      ({ status, body }) =>
        response.writeHead(status, { 'content-type': 'application/json' }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  return serveOnLoopback(server);
}
