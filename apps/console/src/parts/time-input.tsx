import type { VNode } from 'preact';

interface Props {
  readonly label: string;
  /** RFC 3339. The field shows it in the browser's time zone. */
  readonly at: string | undefined;
  readonly onChange: (at: string | undefined) => void;
}

export function TimeInput({ label, at, onChange }: Props): VNode {
  return (
    <label class="field time">
      {label}
      <input
        type="datetime-local"
        max="9999-12-31T23:59"
        value={localTime(at)}
        onChange={({ currentTarget: { value } }) =>
          onChange(value ? new Date(value).toISOString() : undefined)
        }
      />
    </label>
  );
}

function localTime(at = ''): string {
  const time = new Date(at);
  if (Number.isNaN(time.getTime())) return '';
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
