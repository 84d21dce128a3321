import { readExporterId } from '@outfall/collector-config';

// The collector's errors can quote its config, so they only ever select one of these sentences.

const CAUSES: readonly (readonly [RegExp, string])[] = [
  [/address already in use/, 'Another program took one of its ports.'],
  [
    /unknown type: /,
    'It lacks a component that Outfall uses. The operator can run `outfall collector install`.',
  ],
  [/TLS|PEM/, 'A certificate or key cannot be used.'],
  [/AWS|credential provider/, 'It found no AWS credentials.'],
  [
    /no such file or directory|permission denied/,
    'A file or folder that it needs is missing or closed to it.',
  ],
];

/** What a tenant may read of a collector's last words. Empty where they match nothing known. */
export function describeFault(output: string, config: string): string {
  const error = output.slice(Math.max(0, output.lastIndexOf('\nError: ')));
  const exporter = error.match(/\w+\/\w+\/\w+/g)?.find((id) => config.includes(`"${id}":`));
  const place = readExporterId(exporter ?? '');
  const cause = CAUSES.find(([pattern]) => pattern.test(error))?.[1];
  return (
    (place ? ` The fault is in how ${place.signal} go to ${place.backend}.` : '') + (cause ? ` ${cause}` : '')
  );
}
