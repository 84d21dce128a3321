import { isKey } from '@outfall/domain';
import { visit } from 'jsonc-parser';
import { type Assignment, faultAt } from './assignment.ts';

/** `JSON.parse` would round a long number, hide a repeated key, and quote the file in its errors. */
export function readJsonFormat(text: string): Assignment[] {
  const assignments: Assignment[] = [];
  let property: { key: string; offset: number } | undefined;
  const refuseValue = (offset: number): never => {
    throw faultAt(
      text,
      offset,
      'holds a list, a nested object or null. Write one flat object: {"KEY": "value"}.',
    );
  };
  visit(
    text,
    {
      onObjectBegin: (offset) => (property ? refuseValue(offset) : undefined),
      onArrayBegin: refuseValue,
      onObjectProperty: (key, offset) => {
        if (!isKey(key)) {
          throw faultAt(text, offset, 'has a key that is not letters, digits and underscores. Rename it.');
        }
        property = { key, offset };
      },
      onLiteralValue: (value, offset, length) => {
        if (value === null || !property) return refuseValue(offset);
        assignments.push({
          ...property,
          value: typeof value === 'string' ? value : text.slice(offset, offset + length),
        });
      },
      onError: (_code, offset) => {
        throw faultAt(text, offset, 'is not valid JSON. Check its quotes, commas and braces.');
      },
    },
    { allowTrailingComma: true },
  );
  return assignments;
}
