import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { toast } from './toast.tsx';

export function Copyable({ label, text }: { label: string; text: string }): ReactNode {
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => toast('Copied.'),
      () => toast('The browser refused. Select the text and copy it.', 'bad'),
    );
  return (
    <figure className="copyable" aria-label={label}>
      <pre>{text}</pre>
      {isSecureContext && (
        <Button look="quiet" aria-label={`Copy: ${label}`} onPress={copy}>
          <Copy />
        </Button>
      )}
    </figure>
  );
}
