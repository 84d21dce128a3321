import type { EffectEvent, Event } from '@outfall/domain';

export function shortRevision(revision: string | null | undefined): string {
  return revision?.slice(0, 12) ?? '-';
}

export function hasCauses(event: Event): event is EffectEvent {
  return 'causes' in event.data;
}

export function shortType({ type }: { readonly type: string }): string {
  return type.replace(/^outfall\.|\.v\d+$/g, '');
}
