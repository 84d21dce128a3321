import type { BackendView } from '@outfall/client';
import { BUILTIN_BACKEND, SIGNALS, type Signal } from '@outfall/domain/browser';
import { Database } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useBackends } from '../api/queries.ts';
import { builtinFirst, kindOf, percent } from '../backends/describe.ts';
import { hrefOf, levelOf, type PageProps } from '../shell/place.ts';
import { Section } from '../ui/layout.tsx';
import { Loaded } from '../ui/states.tsx';

export function SignalMap({ scope }: PageProps): ReactNode {
  const isDatabase = levelOf(scope) === 'database';
  return (
    <Section
      title="Where telemetry goes"
      about={`${isDatabase ? 'As saved' : 'Unless a database overrides it'}. A trace with an error, or over one second, is always kept.`}
      actions={<Link href={hrefOf(scope, 'backends')}>Telemetry backends</Link>}
    >
      <Loaded query={useBackends(scope)}>
        {(backends) => (
          <div className="card map">
            <div className="map-source">
              <Database />
              {isDatabase ? 'Its pods' : 'All pods'}
            </div>
            <ul>
              {builtinFirst(backends).map((backend) => (
                <li key={backend.name} className={backend.active ? 'map-branch' : 'map-branch off'}>
                  <div className="map-target">
                    <div>
                      <strong>{backend.name}</strong>
                      <p className="muted small">{backend.active ? kindOf(backend) : 'Inactive'}</p>
                    </div>
                    {SIGNALS.map((signal) => (
                      <Share key={signal} backend={backend} signal={signal} />
                    ))}
                  </div>
                </li>
              ))}
            </ul>
          </div>
        )}
      </Loaded>
    </Section>
  );
}

function Share({ backend, signal }: { backend: BackendView; signal: Signal }): ReactNode {
  const [share, words] = shareOf(backend, signal);
  return (
    <div className="small">
      <span className="muted capital">{signal}</span> <span className="whole">{words}</span>
      <div className="meter">
        <div className={signal} style={{ width: percent(share) }} />
      </div>
    </div>
  );
}

function shareOf({ name, targets, samplingRatio }: BackendView, signal: Signal): [number, string] {
  const isBuiltin = name === BUILTIN_BACKEND;
  if (!isBuiltin && !targets[signal]) return [0, 'none'];
  if (signal === 'traces') return [samplingRatio, percent(samplingRatio)];
  return [1, isBuiltin && signal === 'metrics' ? "app's own" : 'all'];
}
