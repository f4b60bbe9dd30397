import { Controller, Get, Header, Inject } from '@nestjs/common';
import { Public } from '@sluice/api';
import { prometheusContentType } from 'prom-client';
import { Scraper } from './scraper';

/** It needs no token, so no metric may name a rollout. */
@Controller()
export class MetricsController {
  private scrape: Promise<string> | undefined;

  constructor(@Inject(Scraper) private readonly scraper: Scraper) {}

  @Public()
  @Get('metrics')
  @Header('content-type', prometheusContentType)
  metrics(): Promise<string> {
    // Those who ask at once share one text, or a flood would have it written out for each of them.
    return (this.scrape ??= this.scraper.scrape().finally(() => (this.scrape = undefined)));
  }
}
