import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useCallback, useContext, useEffect, useState } from 'preact/hooks';

export interface Toast {
  readonly text: string;
  /** It stays until it is dismissed. */
  readonly isFailure?: boolean;
}

const SHOWN_MS = 8000;

const Show = createContext<(toast: Toast) => void>(() => undefined);

export function useToast(): (toast: Toast) => void {
  return useContext(Show);
}

/** It outlasts each page, so that an outcome is told wherever the user has gone meanwhile. */
export function Toasts({ children }: { children: ComponentChildren }): VNode {
  const [toasts, setToasts] = useState<readonly Toast[]>([]);
  const show = useCallback((toast: Toast) => setToasts((all) => [...all, toast]), []);
  const dismiss = (toast: Toast): void => setToasts((all) => all.filter((each) => each !== toast));
  return (
    <Show.Provider value={show}>
      {children}
      <div role="status" class="toasts">
        {toasts.map((toast) => (
          <Item key={toast} toast={toast} dismiss={() => dismiss(toast)} />
        ))}
      </div>
    </Show.Provider>
  );
}

function Item({ toast, dismiss }: { toast: Toast; dismiss: () => void }): VNode {
  useEffect(() => {
    const timer = toast.isFailure ? undefined : setTimeout(dismiss, SHOWN_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <div class="toast">
      <p>{toast.text}</p>
      {toast.isFailure && <button onClick={dismiss}>Dismiss</button>}
    </div>
  );
}
