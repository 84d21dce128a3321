import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { LIVE, NAMES, refresh } from '../api/cache.ts';
import { Button } from './button.tsx';
import { DialogForm, useClose } from './dialog.tsx';
import { Problem } from './states.tsx';
import { toast } from './toast.tsx';

interface Props<Answer> {
  readonly title: string;
  readonly verb: string;
  readonly danger?: boolean;
  readonly children: ReactNode;
  /** The toast's text, or what the dialog shows of the answer before it is closed. */
  readonly done: string | ((answer: Answer) => ReactNode);
  send(): Promise<Answer>;
}

/** A dialog that sends one command. */
export function CommandForm<Answer>({ title, verb, danger, children, done, send }: Props<Answer>): ReactNode {
  const close = useClose();
  const command = useMutation({
    mutationFn: send,
    onSuccess() {
      void refresh(LIVE, NAMES);
      if (typeof done !== 'string') return;
      toast(done);
      close();
    },
  });

  if (command.isSuccess && typeof done !== 'string') {
    const finish = (
      <Button key="done" look="primary" slot="close" autoFocus>
        Done
      </Button>
    );
    return (
      <DialogForm title={title} actions={finish}>
        {done(command.data)}
      </DialogForm>
    );
  }
  return (
    <DialogForm
      title={title}
      onSubmit={() => command.isPending || command.mutate()}
      actions={
        <>
          <Button slot="close">Cancel</Button>
          <Button type="submit" look={danger ? 'danger' : 'primary'} isPending={command.isPending}>
            {verb}
          </Button>
        </>
      }
    >
      {children}
      <Problem error={command.error} />
    </DialogForm>
  );
}
