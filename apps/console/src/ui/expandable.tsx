import { type ReactNode, useState } from 'react';

/** A list item that opens. What it hides is neither rendered nor fetched until then. */
export function Expandable({ summary, children }: { summary: ReactNode; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <li>
      <details className="expandable" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>{summary}</summary>
        {open && <div className="expanded stack">{children}</div>}
      </details>
    </li>
  );
}
