import type { LoggerService } from '@nestjs/common';
import { messageOf } from '@sluice/util';
import { pino, type Logger } from 'pino';

export function createLogger(level: string): Logger {
  return pino({
    level,
    base: { pid: process.pid },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    // Clients hang requests and connection settings on their errors, credentials included.
    serializers: {
      err: (error: unknown) => (error instanceof Error ? error.stack : String(error)),
    },
  });
}

export function nestLogger(logger: Logger): LoggerService {
  return {
    log: (message: unknown) => logger.debug(String(message)),
    warn: (message: unknown) => logger.warn(String(message)),
    error: (error: unknown) => logger.error({ err: error }, messageOf(error)),
  };
}

/** Logs when something goes away and when it comes back, not each attempt in between. */
export class Outage {
  private ongoing = false;

  constructor(
    private readonly logger: Logger,
    private readonly subject: string,
  ) {}

  note(error: unknown): void {
    if (!this.ongoing) this.logger.warn({ cause: messageOf(error) }, `${this.subject} is away`);
    this.ongoing = true;
  }

  clear(): void {
    if (this.ongoing) this.logger.info(`${this.subject} is back`);
    this.ongoing = false;
  }
}
