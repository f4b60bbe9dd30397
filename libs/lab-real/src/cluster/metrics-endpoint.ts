import type { MetricService } from '@sluice/lab-rehearsal';
import { createServer } from 'node:http';
import { closeServer, listenOnLoopback } from './processes';

export interface MetricsEndpoint {
  readonly url: string;
  close(): Promise<void>;
}

/** Serves scripted metrics on loopback, where any controller's `web` provider can ask for them. */
export async function serveMetrics(answer: MetricService): Promise<MetricsEndpoint> {
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    answer(request.url ?? '/').then(
      ({ status, body }) =>
        response.writeHead(status, { 'content-type': 'application/json' }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  const port = await listenOnLoopback(server);
  return { url: `http://127.0.0.1:${port}`, close: () => closeServer(server) };
}
