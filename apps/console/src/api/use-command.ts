import { type UseMutationResult, useMutation } from '@tanstack/react-query';
import { toast } from '../ui/toast.tsx';
import { LIVE, refresh } from './cache.ts';

/** A write that needs no form. Its outcome, either way, is a toast. */
export function useCommand(
  send: () => Promise<unknown>,
  done: string,
): UseMutationResult<unknown, Error, void> {
  return useMutation({
    mutationFn: send,
    onSuccess: () => toast(done),
    onError: (error) => toast(error.message, 'bad'),
    onSettled: () => refresh(LIVE),
  });
}
