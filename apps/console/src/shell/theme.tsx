import { SunMoon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Menu, MenuItem, MenuTrigger, Popover } from 'react-aria-components';
import { Button } from '../ui/button.tsx';

const KEY = 'outfall.theme';
const THEMES = ['System', 'Light', 'Dark'];

function storedTheme(): string {
  return localStorage.getItem(KEY) ?? 'System';
}

export function applyTheme(): void {
  document.documentElement.dataset.theme = storedTheme();
}

export function ThemeMenu(): ReactNode {
  const [theme, setTheme] = useState(storedTheme);
  const choose = (chosen: string): void => {
    localStorage.setItem(KEY, chosen);
    setTheme(chosen);
    applyTheme();
  };
  return (
    <MenuTrigger>
      <Button look="quiet" aria-label="Theme">
        <SunMoon />
      </Button>
      <Popover className="popover" placement="bottom end">
        <Menu selectionMode="single" selectedKeys={[theme]} onAction={(id) => choose(`${id}`)}>
          {THEMES.map((name) => (
            <MenuItem className="option" key={name} id={name}>
              {name}
            </MenuItem>
          ))}
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}
