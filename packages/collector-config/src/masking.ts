import { quoted, type StatementGroup, transform } from './ottl.ts';
import type { Component } from './pipeline.ts';

// Patterns are RE2, so matching takes linear time. None matches `"` or `\` within a credential, nor its own
// replacement, which lets them run over JSON text and run twice.
const KEY_SHAPES = [
  'sk-[\\w-]{20,}', // OpenAI, Anthropic
  '[rs]k_(?:live|test)_\\w{16,}', // Stripe
  'A[KS]IA[A-Z0-9]{16}\\b', // AWS
  'AIza[\\w-]{35}', // Google
  'gh[oprsu]_\\w{36,}', // GitHub
  'github_pat_\\w{22,}',
  'glpat-[\\w-]{20,}', // GitLab
  'gl(?:c|sa)_[\\w+/=-]{20,}', // Grafana
  'hf_[A-Za-z0-9]{30,}', // Hugging Face
  'pylf_v\\d_\\w{20,}', // Logfire
  'xa[ap]t-[\\w-]{20,}', // Axiom
  'xox[abeprs]-[\\w-]{10,}', // Slack
  'eyJ[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]*', // JSON Web Token
];

const CREDENTIAL = quoted(
  [
    `\\b(?:${KEY_SHAPES.join('|')})`,
    '(?i:(\\bbearer +)[\\w.~+/=-]{8,})',
    '(://[^\\s:/"\\\\]*:)[^\\s/"\\\\[][^\\s/"\\\\]*(@)',
    '(?i:([?&;](?:x-amz-|x-goog-)?(?:signature|sig|security-token)=)[\\w%.~+/=-]+)',
  ].join('|'),
);
const REPLACEMENT = quoted('$1$2$4[masked]$3');

function maskText(path: string): string {
  return `replace_pattern(${path}, ${CREDENTIAL}, ${REPLACEMENT})`;
}

function maskAttributes(context: string): string {
  return `replace_all_patterns(${context}.attributes, "value", ${CREDENTIAL}, ${REPLACEMENT})`;
}

const LOGS: StatementGroup[] = [
  { context: 'log', statements: [maskText('log.body'), maskAttributes('log')] },
];
const TRACES: StatementGroup[] = [
  { context: 'span', statements: [maskText('span.status.message')] },
  { context: 'spanevent', statements: [maskAttributes('spanevent')] },
];

export const MASKING: Component = transform('mask', { traces: TRACES, logs: LOGS });
