import {
  ChartNoAxesGantt,
  History,
  KeyRound,
  LayoutGrid,
  Lock,
  type LucideIcon,
  ScrollText,
  Waypoints,
  Webhook,
} from 'lucide-react';
import type { ComponentType } from 'react';
import { TokensPage } from '../access/tokens-page.tsx';
import { WebhooksPage } from '../access/webhooks-page.tsx';
import { BackendsPage } from '../backends/backends-page.tsx';
import { HistoryPage } from '../history/history-page.tsx';
import { OverviewPage } from '../overview/overview-page.tsx';
import { SecretsPage } from '../secrets/secrets-page.tsx';
import { LogsPage } from '../telemetry/logs-page.tsx';
import { TracesPage } from '../telemetry/traces-page.tsx';
import type { Level, PageProps } from './place.ts';

export interface PageEntry {
  readonly id: string;
  readonly label: string;
  readonly icon: LucideIcon;
  readonly view: ComponentType<PageProps>;
  readonly on: readonly Level[];
  readonly isSetting?: true;
}

const SCOPES = ['organization', 'database'] as const;
const ALL = ['fleet', ...SCOPES] as const;

export const PAGES: readonly PageEntry[] = [
  { id: 'overview', label: 'Overview', icon: LayoutGrid, view: OverviewPage, on: ALL },
  { id: 'history', label: 'History', icon: History, view: HistoryPage, on: ALL },
  { id: 'logs', label: 'Logs', icon: ScrollText, view: LogsPage, on: ['database'] },
  { id: 'traces', label: 'Traces', icon: ChartNoAxesGantt, view: TracesPage, on: ['database'] },
  {
    id: 'backends',
    label: 'Telemetry backends',
    icon: Waypoints,
    view: BackendsPage,
    on: SCOPES,
    isSetting: true,
  },
  { id: 'secrets', label: 'Secrets', icon: Lock, view: SecretsPage, on: SCOPES, isSetting: true },
  { id: 'tokens', label: 'Tokens', icon: KeyRound, view: TokensPage, on: ALL, isSetting: true },
  { id: 'webhooks', label: 'Webhooks', icon: Webhook, view: WebhooksPage, on: ALL, isSetting: true },
];
