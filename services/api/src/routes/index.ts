import type { Route } from '../http/route.ts';
import { auditRoutes } from './audit.ts';
import { backendRoutes } from './backends.ts';
import { connectionTestRoutes } from './connection-tests.ts';
import { databaseRoutes } from './databases.ts';
import { deletionRoutes } from './deletions.ts';
import { deliveryRoutes } from './deliveries.ts';
import { historyRoutes } from './history.ts';
import { leakedKeyRoutes } from './leaked-keys.ts';
import { maintenanceRoutes } from './maintenance.ts';
import { organizationRoutes } from './organizations.ts';
import { revertRoutes } from './reverts.ts';
import { rolloutRoutes } from './rollouts.ts';
import { secretRoutes } from './secrets.ts';
import { statusRoutes } from './status.ts';
import { telemetryRoutes } from './telemetry.ts';
import { tokenRoutes } from './tokens.ts';
import { webhookRoutes } from './webhooks.ts';
import { workloadRoutes } from './workloads.ts';

export const ROUTES: readonly Route[] = [
  ...organizationRoutes,
  ...databaseRoutes,
  ...workloadRoutes,
  ...rolloutRoutes,
  ...deletionRoutes,
  ...secretRoutes,
  ...backendRoutes,
  ...deliveryRoutes,
  ...connectionTestRoutes,
  ...telemetryRoutes,
  ...historyRoutes,
  ...auditRoutes,
  ...revertRoutes,
  ...leakedKeyRoutes,
  ...maintenanceRoutes,
  ...webhookRoutes,
  ...tokenRoutes,
  ...statusRoutes,
];
