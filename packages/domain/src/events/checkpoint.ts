/** How far a reader has come. A restore reuses positions, so one means nothing without its epoch. */
export interface ConsumerCheckpoint {
  readonly position: number;
  readonly epoch: number;
}

export const FIRST_EPOCH = 1;

/** The epoch in which a position of the log was written. */
export type EpochAt = (position: number) => number;

/** The id of a server-sent event: `42`, or `42@2` once the log has been restored. */
export function formatCheckpoint({ position, epoch }: ConsumerCheckpoint): string {
  return epoch === FIRST_EPOCH ? `${position}` : `${position}@${epoch}`;
}

export function parseCheckpoint(text: string): ConsumerCheckpoint | undefined {
  const [, position, epoch = FIRST_EPOCH] = /^(\d{1,15})(?:@([1-9]\d{0,9}))?$/.exec(text) ?? [];
  return position === undefined ? undefined : { position: Number(position), epoch: Number(epoch) };
}
