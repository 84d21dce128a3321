import { parseUri } from '@outfall/domain/browser';
import { CircleUser } from 'lucide-react';
import type { ReactNode } from 'react';
import { Menu, MenuItem, MenuTrigger, Popover } from 'react-aria-components';
import { Link } from 'wouter';
import { useDatabases, useOrganizations } from '../api/queries.ts';
import { useCaller } from '../session/caller.ts';
import { signOut } from '../session/session.tsx';
import { Button } from '../ui/button.tsx';
import { Badge } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';
import { hrefOf, levelOf, organizationOf } from './place.ts';
import { Switcher } from './switcher.tsx';
import { ThemeMenu } from './theme.tsx';

export function TopBar({ scope, page }: { scope: string; page: string }): ReactNode {
  const caller = useCaller();
  const reach = levelOf(caller.scope);
  const { organization, database } = parseUri(scope);
  const parent = organizationOf(scope);
  return (
    <header className="top">
      <nav className="crumbs" aria-label="Scope">
        <Link className="brand" href={hrefOf(caller.scope)} aria-label="Outfall">
          <img src="/console/icon.svg" alt="" width={24} height={24} />
          <span className="wide-only">Outfall</span>
        </Link>
        {organization && (
          <span className="crumb">
            {reach === 'database' ? (
              <span className="clipped">{organization}</span>
            ) : (
              <Link className="clipped" href={hrefOf(parent, page)}>
                {organization}
              </Link>
            )}
            {reach === 'fleet' && (
              <Switcher noun="organization" page={page} useScopes={useOrganizations} parent={parent} />
            )}
          </span>
        )}
        {organization && (
          <span className="crumb">
            <span className={database ? 'clipped' : 'clipped muted'}>{database ?? 'All databases'}</span>
            {reach !== 'database' && (
              <Switcher noun="database" page={page} useScopes={useDatabases} parent={parent} />
            )}
          </span>
        )}
      </nav>
      {caller.role === 'viewer' && <Badge>Read-only</Badge>}
      <ThemeMenu />
      <MenuTrigger>
        <Button look="quiet" aria-label={`Account: ${caller.actor}`}>
          <CircleUser />
          <span className="wide-only clipped account">{caller.actor}</span>
        </Button>
        <Popover className="popover" placement="bottom end">
          <p className="muted small popover-note">
            {caller.actor}: {caller.role} of {caller.scope}
          </p>
          <Menu>
            <MenuItem
              className="option"
              onAction={() => signOut().catch((error) => toast(error.message, 'bad'))}
            >
              Sign out
            </MenuItem>
          </Menu>
        </Popover>
      </MenuTrigger>
    </header>
  );
}
