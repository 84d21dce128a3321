import { Plus, X } from 'lucide-react';
import { type ComponentProps, type ReactNode, use } from 'react';
import {
  Dialog,
  DialogTrigger,
  Heading,
  Modal,
  ModalOverlay,
  OverlayTriggerStateContext,
} from 'react-aria-components';
import { Button } from './button.tsx';
import { Form } from './form.tsx';

interface OpensProps extends Pick<ComponentProps<typeof Button>, 'look' | 'aria-label'> {
  readonly label: ReactNode;
  readonly children: ReactNode;
}

/** A button and its dialog. The content exists only while it is open, so nothing that was typed lingers. */
export function Opens({ label, children, ...button }: OpensProps): ReactNode {
  return (
    <DialogTrigger>
      <Button {...button}>{label}</Button>
      <ModalOverlay className="overlay">
        <Modal className="modal">
          <Dialog className="dialog">{children}</Dialog>
        </Modal>
      </ModalOverlay>
    </DialogTrigger>
  );
}

/** A page's main action. */
export function Adds({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <Opens
      look="primary"
      label={
        <>
          <Plus />
          {label}
        </>
      }
    >
      {children}
    </Opens>
  );
}

export function useClose(): () => void {
  const state = use(OverlayTriggerStateContext);
  return () => state?.close();
}

interface DialogFormProps {
  readonly title: string;
  readonly actions?: ReactNode;
  readonly children: ReactNode;
  onSubmit?(): void;
}

export function DialogForm({ title, actions, children, onSubmit }: DialogFormProps): ReactNode {
  return (
    <Form className="dialog-form" onSubmit={onSubmit}>
      <div className="dialog-head">
        <Heading slot="title">{title}</Heading>
        <Button look="quiet" slot="close" aria-label="Close">
          <X />
        </Button>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and may hold nothing else to focus. */}
      <div className="dialog-body stack" tabIndex={0}>
        {children}
      </div>
      {actions && <div className="dialog-foot">{actions}</div>}
    </Form>
  );
}
