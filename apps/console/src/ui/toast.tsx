import { type ReactNode, useEffect, useState } from 'react';
import type { Tone } from './states.tsx';

const SHOWN_MS = 7000;

interface Toast {
  readonly text: string;
  readonly tone: Tone;
}

let show: ((toast: Toast) => void) | undefined;

export function toast(text: string, tone: Tone = 'neutral'): void {
  show?.({ text, tone });
}

export function Toasts(): ReactNode {
  const [shown, setShown] = useState<Toast>();
  useEffect(() => {
    show = setShown;
    const timer = shown && setTimeout(() => setShown(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div className="toasts" role="status" data-live-announcer="true">
      {shown && <div className={`toast ${shown.tone}`}>{shown.text}</div>}
    </div>
  );
}
