import { ApplicationModule } from '@sluice/application';
import { expect, it } from 'vitest';
import { ApiModule, createHttpServer, serveOpenApi } from './index';

it('serves the document that is committed (`vitest -u` rewrites it)', async () => {
  const app = await createHttpServer(
    { module: ApiModule, imports: [ApplicationModule.on({})] },
    { ...console, log() {} },
  );
  serveOpenApi(app);
  await app.init();
  const document = (await app.inject({ url: '/openapi.json' })).json();
  await app.close();

  const text = `${JSON.stringify(document, null, 2)}\n`;
  const referenced = [...text.matchAll(/#\/components\/schemas\/(\w+)/g)].map(([, name]) => name);
  expect(new Set(referenced)).toEqual(new Set(Object.keys(document.components.schemas)));
  await expect(text).toMatchFileSnapshot('../../../docs/openapi.json');
});
