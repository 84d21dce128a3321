import { QueryClientProvider } from '@tanstack/react-query';
import { I18nProvider } from 'react-aria-components';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { useSearch } from 'wouter/use-browser-location';
import { cache } from './api/cache.ts';
import { Session } from './session/session.tsx';
import { Shell } from './shell/shell.tsx';
import { applyTheme } from './shell/theme.tsx';

/** The router decodes the query before `URLSearchParams` does, which would read a typed `%41` as `A`. */
function useEncodedSearch(): string {
  return encodeURI(useSearch());
}

applyTheme();
createRoot(document.getElementById('root') as HTMLElement).render(
  <I18nProvider locale="en">
    <QueryClientProvider client={cache}>
      <Router base="/console" searchHook={useEncodedSearch}>
        <Session>
          <Shell />
        </Session>
      </Router>
    </QueryClientProvider>
  </I18nProvider>,
);
