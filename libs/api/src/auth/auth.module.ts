import { Module } from '@nestjs/common';
import { Connections } from '../admission/connections';
import { RateLimits } from '../admission/rate-limits';
import { AuthGuard } from './auth.guard';
import { Authenticator } from './authenticator';
import { StreamSessions } from './stream-sessions';

/** Who is calling, how often, and for how long. `createHttpServer` needs it in every role. */
@Module({
  providers: [AuthGuard, Authenticator, Connections, RateLimits, StreamSessions],
  exports: [Authenticator, RateLimits, StreamSessions],
})
export class AuthModule {}
