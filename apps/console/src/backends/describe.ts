import type { BackendView } from '@outfall/client';
import { BUILTIN_BACKEND, PROVIDERS, type Provider } from '@outfall/domain/browser';

export interface BackendProps {
  readonly scope: string;
  readonly backend: BackendView;
}

const PERCENT = new Intl.NumberFormat('en', { style: 'percent', maximumSignificantDigits: 12 });

export const RATIO_HINT =
  'The share of ordinary traces to keep, from 0 to 1. Those with an error, or over one second, are always kept.';

export function percent(ratio: number): string {
  return PERCENT.format(ratio);
}

export function providerOf({ provider }: BackendView): Provider | undefined {
  return PROVIDERS.find(({ id }) => id === provider);
}

export function kindOf(backend: BackendView): string {
  if (backend.name === BUILTIN_BACKEND) return 'Built in';
  return providerOf(backend)?.label ?? (Object.keys(backend.targets).length > 0 ? 'OTLP endpoint' : '');
}

export function builtinFirst(backends: readonly BackendView[]): BackendView[] {
  return backends.toSorted((a, b) => Number(b.name === BUILTIN_BACKEND) - Number(a.name === BUILTIN_BACKEND));
}
