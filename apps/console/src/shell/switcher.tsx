import type { UseQueryResult } from '@tanstack/react-query';
import { ChevronsUpDown } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  Autocomplete,
  Input,
  Menu,
  MenuItem,
  MenuTrigger,
  Popover,
  SearchField,
} from 'react-aria-components';
import { useLocation } from 'wouter';
import { Button } from '../ui/button.tsx';
import { matching } from '../ui/paged.tsx';
import { hrefOf } from './place.ts';

const MOST_SHOWN = 50;

interface Props {
  readonly noun: string;
  readonly page: string;
  readonly parent: string;
  /** Called only while the menu is open, since the list may be long. */
  useScopes(parent: string): UseQueryResult<{ name: string; uri: string }[]>;
}

export function Switcher(props: Props): ReactNode {
  return (
    <MenuTrigger>
      <Button look="quiet" aria-label={`Switch ${props.noun}`}>
        <ChevronsUpDown />
      </Button>
      <Popover className="popover switcher">
        <Scopes {...props} />
      </Popover>
    </MenuTrigger>
  );
}

function Scopes({ noun, page, parent, useScopes }: Props): ReactNode {
  const [, navigate] = useLocation();
  const [typed, setTyped] = useState('');
  const { data, error } = useScopes(parent);
  const found = matching(data ?? [], ({ name }) => name, typed);
  const nothing = error?.message ?? (data ? `No ${noun} matches.` : 'Loading…');
  return (
    <Autocomplete inputValue={typed} onInputChange={setTyped}>
      <SearchField aria-label={`Find the ${noun}`} autoFocus>
        <Input className="input" placeholder={`Find the ${noun}`} />
      </SearchField>
      <Menu
        items={found.slice(0, MOST_SHOWN)}
        onAction={(uri) => navigate(hrefOf(`${uri}`, page))}
        renderEmptyState={() => <p className="muted popover-note">{nothing}</p>}
      >
        {({ name, uri }) => (
          <MenuItem className="option" id={uri}>
            {name}
          </MenuItem>
        )}
      </Menu>
      {found.length > MOST_SHOWN && <p className="muted small popover-note">Type to find the others.</p>}
    </Autocomplete>
  );
}
