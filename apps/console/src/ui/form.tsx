import type { ReactNode } from 'react';
import { Form as AriaForm, type FormProps } from 'react-aria-components';

/** It is never sent by the browser, which would load the page anew. */
export function Form({ onSubmit, ...props }: Omit<FormProps, 'onSubmit'> & { onSubmit?(): void }): ReactNode {
  return (
    <AriaForm
      {...props}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit?.();
      }}
    />
  );
}
