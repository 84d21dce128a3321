import { ChevronLeft, ChevronRight } from 'lucide-react';
import { type ReactNode, useDeferredValue, useRef, useState } from 'react';
import { Button } from './button.tsx';
import { Search } from './fields.tsx';
import { Empty } from './states.tsx';

interface Props<Item> {
  readonly items: readonly Item[];
  /** In the plural. */
  readonly noun: string;
  readonly size?: number;
  readonly empty?: ReactNode;
  textOf(item: Item): string;
  children(page: readonly Item[]): ReactNode;
}

const FILTER_FROM = 8;

export function matching<Item>(
  items: readonly Item[],
  textOf: (item: Item) => string,
  typed: string,
): Item[] {
  const wanted = typed.trim().toLowerCase();
  return items.filter((item) => textOf(item).toLowerCase().includes(wanted));
}

/** However long the list, the document holds one page of it. The filter searches all of it. */
export function Paged<Item>({ items, noun, size = 25, empty, textOf, children }: Props<Item>): ReactNode {
  const top = useRef<HTMLDivElement>(null);
  const [typed, setTyped] = useState('');
  const [wanted, setWanted] = useState(0);
  const found = matching(items, textOf, useDeferredValue(typed));
  const last = Math.max(Math.ceil(found.length / size) - 1, 0);
  const page = Math.min(wanted, last);
  const shown = found.slice(page * size, (page + 1) * size);
  if (items.length === 0) return <Empty title={`No ${noun}`}>{empty}</Empty>;

  const filter = (text: string): void => {
    setTyped(text);
    setWanted(0);
  };
  const turn = (to: number): void => {
    setWanted(to);
    top.current?.scrollIntoView({ block: 'nearest' });
  };
  const [from, to, total] = [page * size + 1, page * size + shown.length, found.length].map((n) =>
    n.toLocaleString('en'),
  );
  return (
    <div className="stack tight">
      {(items.length >= FILTER_FROM || typed !== '') && (
        <div className="row spread" ref={top}>
          <Search label={`Filter ${noun}`} value={typed} onChange={filter} />
          {last > 0 && (
            <div className="row">
              <span className="muted" aria-live="polite">{`${from}–${to} of ${total}`}</span>
              <Button aria-label={`Previous ${noun}`} isDisabled={page === 0} onPress={() => turn(page - 1)}>
                <ChevronLeft />
              </Button>
              <Button aria-label={`Next ${noun}`} isDisabled={page === last} onPress={() => turn(page + 1)}>
                <ChevronRight />
              </Button>
            </div>
          )}
        </div>
      )}
      {shown.length > 0 ? children(shown) : <Empty title={`No ${noun} match`} />}
    </div>
  );
}

/** The usual case: a `Row` for each item. */
export function PagedRows<Item>({
  children: rowOf,
  ...props
}: Omit<Props<Item>, 'children'> & { children(item: Item): ReactNode }): ReactNode {
  return <Paged {...props}>{(page) => <ul className="rows">{page.map(rowOf)}</ul>}</Paged>;
}
