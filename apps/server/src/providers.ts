import type { Abstract, OnApplicationBootstrap, OnModuleDestroy, Provider } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';

type Tokens<Instances> = { [Index in keyof Instances]: Abstract<Instances[Index]> };

export function value<Instance>(
  provide: Abstract<Instance>,
  useValue: NoInfer<Instance>,
): Provider {
  return { provide, useValue };
}

/** A factory provider whose arguments are checked against its tokens, for classes that know no Nest. */
export function factory<Instance, Injected extends unknown[]>(
  provide: Abstract<Instance>,
  inject: [...Tokens<Injected>],
  useFactory: (...injected: NoInfer<Injected>) => NoInfer<Instance>,
): Provider {
  return { provide, inject, useFactory };
}

/**
 * A provider that runs until the server stops. It begins only once the port is bound, which is after
 * Nest's last start-up hook: a server that cannot listen must not have touched a rollout.
 */
export function backgroundTask<Injected extends unknown[]>(
  inject: [...Tokens<Injected>],
  run: (signal: AbortSignal, ...injected: NoInfer<Injected>) => unknown,
): Provider {
  return {
    provide: Symbol('background task'),
    inject: [HttpAdapterHost, ...inject],
    useFactory(
      host: HttpAdapterHost,
      ...injected: Injected
    ): OnApplicationBootstrap & OnModuleDestroy {
      const stopping = new AbortController();
      return {
        onApplicationBootstrap: () =>
          host.listen$.subscribe(() => run(stopping.signal, ...injected)),
        onModuleDestroy: () => stopping.abort(),
      };
    },
  };
}
