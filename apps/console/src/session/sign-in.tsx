import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { client } from '../api/client.ts';
import { Button } from '../ui/button.tsx';
import { Field } from '../ui/fields.tsx';
import { Form } from '../ui/form.tsx';
import { Problem } from '../ui/states.tsx';

export function SignIn({ problem }: { problem?: Error }): ReactNode {
  const [token, setToken] = useState('');
  // The page is loaded anew, so that neither the token nor an earlier session's data stays in memory.
  const signIn = useMutation({
    mutationFn: () => client.signIn({ token }),
    onSuccess: () => location.reload(),
  });
  return (
    <main className="centred">
      <title>Sign in · Outfall</title>
      <Form className="card stack sign-in" onSubmit={() => signIn.mutate()}>
        <img src="/console/icon.svg" alt="" width={36} height={36} />
        <h1>Sign in to Outfall</h1>
        <Field label="Token" type="password" value={token} onChange={setToken} isRequired autoFocus />
        <Problem error={signIn.isIdle ? problem : signIn.error} />
        <Button type="submit" look="primary" isPending={signIn.isPending || signIn.isSuccess}>
          Sign in
        </Button>
        <p className="muted">
          Or run <code>outfall console</code> and open the link that it prints.
        </p>
      </Form>
    </main>
  );
}
