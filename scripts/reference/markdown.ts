export function page(title: string, ...blocks: readonly string[]): string {
  const generated = '<!-- Generated from the code by "npm run docs". -->';
  return `${[generated, `# ${title}`, ...blocks].join('\n\n')}\n`;
}

export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(headings), `|${'---|'.repeat(headings.length)}`, ...rows.map(line)].join('\n');
}

export function code(text: unknown): string {
  return `\`${text}\``;
}

/** The part of JSON Schema that the references show. */
export interface Shape {
  readonly description?: string;
  readonly properties?: Readonly<Record<string, Shape>>;
  readonly required?: readonly string[];
  readonly anyOf?: readonly Shape[];
}

/** An optional field ends in a question mark. */
export function fieldsOf({ properties = {}, required = [], anyOf }: Shape): [name: string, shape: Shape][] {
  if (anyOf) return anyOf.flatMap(fieldsOf);
  return Object.entries(properties).map(([name, shape]) => [
    required.includes(name) ? name : `${name}?`,
    shape,
  ]);
}
