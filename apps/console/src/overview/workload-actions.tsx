import type { WorkloadView, WriteOptions } from '@outfall/client';
import { type ReactNode, useState } from 'react';
import { client } from '../api/client.ts';
import { useCommand } from '../api/use-command.ts';
import { useMayAct } from '../session/caller.ts';
import { Button } from '../ui/button.tsx';
import { CommandForm } from '../ui/command-form.tsx';
import { Opens } from '../ui/dialog.tsx';
import { Field } from '../ui/fields.tsx';

export function WorkloadActions({ uri, state }: Pick<WorkloadView, 'uri' | 'state'>): ReactNode {
  const start = useCommand(() => client.start(uri), `${uri} is starting.`);
  if (!useMayAct(uri)) return null;
  if (state === 'stopped') {
    return (
      <Button aria-label={`Start ${uri}`} isPending={start.isPending} onPress={() => start.mutate()}>
        Start
      </Button>
    );
  }
  return (
    <>
      <Opens label="Restart" aria-label={`Restart ${uri}`}>
        <Confirm
          verb="Restart"
          what={uri}
          done={`${uri} is restarting.`}
          send={(options) => client.restart(uri, options)}
        >
          Its pods restart on the newest settings.
        </Confirm>
      </Opens>
      <Opens label="Stop" aria-label={`Stop ${uri}`}>
        <Confirm
          verb="Stop"
          what={uri}
          done={`${uri} is stopping.`}
          send={(options) => client.stop(uri, options)}
        >
          Its pods stop until it is started again. Every other workload keeps running.
        </Confirm>
      </Opens>
    </>
  );
}

export function RestartPending({ scope }: { scope: string }): ReactNode {
  return (
    <Opens label="Restart pending">
      <Confirm
        verb="Restart"
        what="what is pending"
        done="Whatever was pending is restarting."
        send={(options) => client.startRollout(scope, options)}
      >
        Every workload of {scope} that does not run its newest settings restarts, in waves.
      </Confirm>
    </Opens>
  );
}

interface ConfirmProps {
  readonly verb: 'Restart' | 'Stop';
  readonly what: string;
  readonly done: string;
  readonly children: ReactNode;
  send(options: WriteOptions): Promise<unknown>;
}

function Confirm({ verb, what, done, children, send }: ConfirmProps): ReactNode {
  const [reason, setReason] = useState('');
  return (
    <CommandForm
      title={`${verb} ${what}?`}
      verb={verb}
      danger={verb === 'Stop'}
      done={done}
      send={() => send({ reason: reason.trim() || undefined })}
    >
      <p>{children}</p>
      <Field label="Reason" hint="Optional. It is kept in the history." value={reason} onChange={setReason} />
    </CommandForm>
  );
}
