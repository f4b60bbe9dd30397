import { Controller, Get, Inject } from '@nestjs/common';
import { Public } from '@sluice/api';
import { Database } from '@sluice/event-store';

@Controller()
export class HealthController {
  private check: Promise<void> | undefined;

  constructor(@Inject(Database) private readonly database: Database) {}

  /** Depends on nothing: a restart would not bring a database back. */
  @Public()
  @Get('healthz')
  alive(): { status: 'ok' } {
    return { status: 'ok' };
  }

  @Public()
  @Get('readyz')
  async ready(): Promise<{ status: 'ok' }> {
    // Anyone may ask, so those who ask at once share one connection of the pool.
    await (this.check ??= this.database.check().finally(() => (this.check = undefined)));
    return { status: 'ok' };
  }
}
