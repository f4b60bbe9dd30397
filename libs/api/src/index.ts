export { LISTEN_BACKLOG } from './admission/accept-queue';
export { ApiModule } from './api-module';
export { serveConsole } from './console-files';
export { Door } from './door';
export { createHttpServer } from './http-server';
export { grantInput } from './operations/administration';
export { serveOpenApi } from './rest/openapi';
