import { Controller, Get, Header, Inject } from '@nestjs/common';
import { prometheusContentType } from 'prom-client';
import { Scraper } from './scraper';

/** It needs no token, so no metric may name a rollout. */
@Controller()
export class MetricsController {
  constructor(@Inject(Scraper) private readonly scraper: Scraper) {}

  @Get('metrics')
  @Header('content-type', prometheusContentType)
  metrics(): Promise<string> {
    return this.scraper.scrape();
  }
}
