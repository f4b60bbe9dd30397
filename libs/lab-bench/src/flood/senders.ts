// Ways to send a request. Each resolves to what became of it: a status, a close code, or `closed`.
import { request } from 'node:http';
import { connect } from 'node:net';
import WebSocket from 'ws';

/** Longer than any of the server's own time limits. */
const PATIENCE_MS = 60_000;

export function send(url: string, token: string, body?: Buffer): Promise<string> {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const options = { method: body ? 'POST' : 'GET', headers, agent: false };
  return new Promise((resolve) => {
    request(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) }, (reply) =>
      reply.resume().on('close', () => resolve(String(reply.statusCode))),
    )
      .on('error', ({ name }) => resolve(name === 'AbortError' ? 'unanswered' : 'closed'))
      .end(body);
  });
}

/** Writes the parts as they are, and waits for the server to close. With `readAfterMs` it reads late. */
export function sendRaw(
  url: string,
  parts: readonly (string | Buffer)[],
  readAfterMs = 0,
): Promise<string> {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname).pause();
  let outcome: string | undefined;
  for (const part of parts) socket.write(part);
  setTimeout(() => socket.resume(), readAfterMs);
  return new Promise((resolve) => {
    socket
      .setTimeout(PATIENCE_MS, () => ((outcome = 'unanswered'), socket.destroy()))
      .on('data', (data) => (outcome ??= data.toString('latin1', 9, 12)))
      .on('error', () => undefined)
      .on('close', () => resolve(outcome ?? 'closed'));
  });
}

/** Signs in, sends the messages, and closes after `forMs` unless the server has. */
export function sendOverSocket(
  url: string,
  token: string,
  messages: readonly string[],
  forMs: number,
): Promise<string> {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
  const init = { type: 'connection_init', payload: { authorization: `Bearer ${token}` } };
  const timer = setTimeout(() => socket.close(1000), forMs);
  return new Promise((resolve) => {
    socket
      .on('open', () => socket.send(JSON.stringify(init)))
      .once('message', () => messages.forEach((message) => socket.send(message)))
      .on('error', () => undefined)
      .on('close', (code) => (clearTimeout(timer), resolve(String(code))));
  });
}
