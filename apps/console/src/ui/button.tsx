import type { ReactNode } from 'react';
import { Button as AriaButton, type ButtonProps } from 'react-aria-components';

interface Props extends Omit<ButtonProps, 'className'> {
  readonly look?: 'plain' | 'primary' | 'danger' | 'quiet' | 'link';
}

/** It keeps the focus and does nothing. React Aria's own pending state announces a button that may be gone by then. */
const PENDING = { 'aria-disabled': true, 'data-busy': true, type: 'button', onPress: undefined } as const;

export function Button({ look = 'plain', isPending, ...props }: Props): ReactNode {
  return <AriaButton className={`button ${look}`} {...props} {...(isPending && PENDING)} />;
}
