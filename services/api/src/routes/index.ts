import type { Route } from '../http/route.ts';
import { backendRoutes } from './backends.ts';
import { connectionTestRoutes } from './connection-tests.ts';
import { databaseRoutes } from './databases.ts';
import { deletionRoutes } from './deletions.ts';
import { historyRoutes } from './history.ts';
import { organizationRoutes } from './organizations.ts';
import { rolloutRoutes } from './rollouts.ts';
import { secretRoutes } from './secrets.ts';
import { statusRoutes } from './status.ts';
import { telemetryRoutes } from './telemetry.ts';
import { tokenRoutes } from './tokens.ts';
import { workloadRoutes } from './workloads.ts';

export const ROUTES: readonly Route[] = [
  ...organizationRoutes,
  ...databaseRoutes,
  ...workloadRoutes,
  ...rolloutRoutes,
  ...deletionRoutes,
  ...secretRoutes,
  ...backendRoutes,
  ...connectionTestRoutes,
  ...telemetryRoutes,
  ...historyRoutes,
  ...tokenRoutes,
  ...statusRoutes,
];
