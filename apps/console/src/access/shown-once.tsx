import type { ReactNode } from 'react';
import { Copyable } from '../ui/copyable.tsx';
import { Notice } from '../ui/states.tsx';

export function ShownOnce({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <>
      <Notice tone="warn">{label} is shown this once. Copy it now.</Notice>
      <Copyable label={label} text={text} />
    </>
  );
}
