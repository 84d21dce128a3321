/** From the least power to the most. */
export const ROLES = ['viewer', 'admin', 'operator'] as const;
export type Role = (typeof ROLES)[number];

export function holdsRole(held: Role, needed: Role): boolean {
  return ROLES.indexOf(held) >= ROLES.indexOf(needed);
}
