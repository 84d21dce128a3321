import { join } from 'node:path';
import { ROOT } from '../bundle.ts';
import { commandsPage } from './commands.ts';
import { eventsPage } from './events.ts';
import { type OpenApi, routesPage } from './routes.ts';
import { settingsPage } from './settings.ts';

/** The text of each page, by its path. The routes are those that the server at `url` has really mounted. */
export async function referencePages(url: string): Promise<[path: string, text: string][]> {
  const openApi = (await (await fetch(`${url}/openapi.json`)).json()) as OpenApi;
  const pages = {
    commands: commandsPage(),
    settings: settingsPage(),
    routes: routesPage(openApi),
    events: eventsPage(),
  };
  return Object.entries(pages).map(([name, text]) => [join(ROOT, 'docs', 'reference', `${name}.md`), text]);
}
