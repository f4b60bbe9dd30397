import { Controller, Get, Inject } from '@nestjs/common';
import { Database } from '@sluice/event-store';

@Controller()
export class HealthController {
  constructor(@Inject(Database) private readonly database: Database) {}

  /** Depends on nothing: a restart would not bring a database back. */
  @Get('healthz')
  alive(): { status: 'ok' } {
    return { status: 'ok' };
  }

  @Get('readyz')
  async ready(): Promise<{ status: 'ok' }> {
    await this.database.check();
    return { status: 'ok' };
  }
}
