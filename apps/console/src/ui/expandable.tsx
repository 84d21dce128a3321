import { type ReactNode, useState } from 'react';

interface Props {
  readonly summary: ReactNode;
  readonly children: ReactNode;
  onToggle?(open: boolean): void;
}

/** A list item that opens. What it hides is neither rendered nor fetched until then. */
export function Expandable({ summary, children, onToggle }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const toggle = (now: boolean): void => {
    setOpen(now);
    onToggle?.(now);
  };
  return (
    <li>
      <details className="expandable" onToggle={({ currentTarget }) => toggle(currentTarget.open)}>
        <summary>{summary}</summary>
        {open && <div className="expanded stack">{children}</div>}
      </details>
    </li>
  );
}
