import type { ComponentChildren, VNode } from 'preact';

interface Props {
  readonly required?: boolean;
  readonly onChange: (isChecked: boolean) => void;
  readonly children: ComponentChildren;
}

export function Checkbox({ required, onChange, children }: Props): VNode {
  return (
    <label class="choice">
      <input
        type="checkbox"
        required={required}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {children}
    </label>
  );
}
