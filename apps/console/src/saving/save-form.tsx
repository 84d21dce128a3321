import type { Saved, SaveOptions } from '@outfall/client';
import { count } from '@outfall/wording';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { LIVE, refresh } from '../api/cache.ts';
import { hasCode } from '../api/client.ts';
import { Button } from '../ui/button.tsx';
import { DialogForm, useClose } from '../ui/dialog.tsx';
import { Field } from '../ui/fields.tsx';
import { Loading, Problem } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';
import { Plan } from './plan.tsx';
import { StaleNotice, useVersions } from './versions.tsx';

interface Props {
  readonly title: string;
  readonly scope: string;
  /** Every scope that the form can be pointed at. */
  readonly scopes?: readonly string[];
  /** The fields. Without any, the dialog opens on the plan. */
  readonly children?: ReactNode;
  /** What the fields hold. */
  readonly values?: object;
  /** Stands above the plan. */
  readonly summary?: ReactNode;
  readonly verb?: string;
  readonly extraAction?: ReactNode;
  send(options: SaveOptions): Promise<Saved>;
}

/** Every change of secrets takes these steps: fill in, read the plan, then save with or without a restart. */
export function SaveForm({
  title,
  scope,
  scopes = [scope],
  children,
  values,
  summary,
  verb = 'Save',
  extraAction,
  send,
}: Props): ReactNode {
  const close = useClose();
  const [reason, setReason] = useState('');
  const versions = useVersions(scopes);
  const ifVersion = versions.data?.get(scope);

  // A plan keeps the `send` that made it, since a later render's may send something else.
  const plan = useMutation({
    mutationFn: async (version?: number) => ({ ...(await send({ dryRun: true, ifVersion: version })), send }),
  });
  const save = useMutation({
    mutationFn: ([planned, apply]: [NonNullable<typeof plan.data>, SaveOptions['apply']]) =>
      planned.send({ apply, reason: reason.trim() || undefined, ifVersion: planned.version }),
    onSuccess({ waiting }) {
      toast(
        waiting.length > 0 ? `Saved. Waiting for a restart: ${count(waiting.length, 'workload')}.` : 'Saved.',
      );
      close();
      void refresh(LIVE);
    },
  });

  // An edit drops the plan that is on its way. An error stays in sight while its cause is put right.
  useEffect(() => {
    if (!plan.isError) plan.reset();
  }, [JSON.stringify(values)]);

  const hasFields = children !== undefined;
  const { mutate: makePlan } = plan;
  useEffect(() => {
    if (!hasFields) makePlan(undefined);
  }, [hasFields, makePlan]);

  const reviewAgain = async (): Promise<void> => {
    const { data } = await versions.refetch();
    save.reset();
    plan.mutate(data?.get(scope));
  };
  const back = (): void => {
    save.reset();
    plan.reset();
  };

  const error = save.error ?? plan.error ?? versions.error;
  const isStale = hasCode(error, 'stale_version');
  const problem = isStale ? <StaleNotice scope={scope} onReview={reviewAgain} /> : <Problem error={error} />;

  if (!plan.data) {
    const actions = hasFields && (
      <>
        {extraAction}
        <Button type="submit" look="primary" isPending={plan.isPending || versions.isFetching}>
          Review
        </Button>
      </>
    );
    return (
      <DialogForm
        key="fields"
        title={title}
        actions={actions}
        onSubmit={() => (versions.data ? plan.mutate(ifVersion) : reviewAgain())}
      >
        {children ?? (!error && <Loading />)}
        {problem}
      </DialogForm>
    );
  }

  const restarts = plan.data.restarts?.length ?? 0;
  const isBlocked = plan.data.changed.length === 0 || isStale;
  const saveButton = (apply: SaveOptions['apply'], label: string): ReactNode => (
    <Button
      look={apply === 'auto' ? 'primary' : 'plain'}
      isDisabled={isBlocked}
      isPending={save.isPending}
      onPress={() => save.mutate([plan.data, apply])}
    >
      {label}
    </Button>
  );
  const actions = (
    <>
      {hasFields ? <Button onPress={back}>Back</Button> : <Button slot="close">Cancel</Button>}
      {restarts > 0 && saveButton('manual', `${verb} without a restart`)}
      {saveButton('auto', restarts > 0 ? `${verb} and restart` : verb)}
    </>
  );
  return (
    <DialogForm key="plan" title={title} actions={actions}>
      {summary}
      <Plan scope={scope} plan={plan.data} />
      <Field
        label="Reason"
        hint="Optional. It is kept in the history."
        value={reason}
        onChange={setReason}
        autoFocus
      />
      {problem}
    </DialogForm>
  );
}
