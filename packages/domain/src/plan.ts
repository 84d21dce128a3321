export const PLANS = ['community', 'pro'] as const;
export type Plan = (typeof PLANS)[number];

/** How long the built-in backend keeps telemetry. */
export const RETENTION_DAYS: Readonly<Record<Plan, number>> = { community: 1, pro: 7 };
