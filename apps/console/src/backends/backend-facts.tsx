import type { BackendView } from '@outfall/client';
import type { Source } from '@outfall/domain/browser';
import type { ReactNode } from 'react';
import { Facts } from '../ui/layout.tsx';
import { Badge } from '../ui/states.tsx';
import { percent } from './describe.ts';

const SOURCES: Record<Source, string> = {
  org: 'Organization',
  db: 'This database',
  project: 'Project file',
  default: 'Default',
};

export function BuiltinFacts({ backend }: { backend: BackendView }): ReactNode {
  return (
    <Facts
      of={[
        ['Keeps', "All logs, and the application's own metrics"],
        ['Traces kept', sourced(backend, 'samplingRatio', percent(backend.samplingRatio))],
      ]}
    />
  );
}

export function BackendFacts({ backend }: { backend: BackendView }): ReactNode {
  const { endpoint, protocol, samplingRatio, headerNames, targets, sources } = backend;
  const shown: Record<string, [string, ReactNode]> = {
    endpoint: ['Endpoint', endpoint ? <code>{endpoint}</code> : 'None'],
    protocol: ['Protocol', protocol],
    headers: ['Headers', headerNames.length > 0 ? <code>{headerNames.join(', ')}</code> : 'None'],
    samplingRatio: ['Traces kept', percent(samplingRatio)],
  };
  // The API tells where the rarer settings come from, and of their values only a signal's endpoint.
  for (const setting of Object.keys(sources)) {
    const words = setting.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
    const target = targets[setting.replace(/Endpoint$/, '')];
    shown[setting] ??= [
      words.charAt(0).toUpperCase() + words.slice(1),
      target ? <code>{target}</code> : 'Set',
    ];
  }
  return (
    <Facts
      of={Object.entries(shown).map(([setting, [label, value]]) => [label, sourced(backend, setting, value)])}
    />
  );
}

function sourced({ sources }: BackendView, setting: string, value: ReactNode): ReactNode {
  const source = sources[setting] ?? 'default';
  const isPerSignal =
    setting === 'headers' &&
    source === 'default' &&
    Object.keys(sources).some((name) => name.endsWith('Headers'));
  return (
    <div className="sourced">
      <span>{value}</span>
      {!isPerSignal && <Badge tone={source === 'db' ? 'info' : 'neutral'}>{SOURCES[source]}</Badge>}
    </div>
  );
}
