// RE2, so matching takes linear time. It has no lookaround: text that must stay is captured as `before` or
// `after` and put back. No credential holds a quote or half an escape, so JSON text stays JSON.

const KEY_SHAPES = [
  String.raw`sk-[\w-]{20,}`, // OpenAI, Anthropic
  String.raw`[rs]k_(?:live|test)_\w{16,}`, // Stripe
  String.raw`A[KS]IA[A-Z0-9]{16}\b`, // AWS
  String.raw`AIza[\w-]{35}`, // Google
  String.raw`(?:gh[oprsu]|github_pat)_\w{30,}`, // GitHub
  String.raw`glpat-[\w-]{20,}`, // GitLab
  String.raw`gl(?:c|sa)_[\w+/=-]{20,}`, // Grafana
  '(?:hf|gsk|r8)_[A-Za-z0-9]{30,}', // Hugging Face, Groq, Replicate
  String.raw`pylf_v\d_\w{20,}`, // Logfire
  String.raw`xa[ap]t-[\w-]{20,}`, // Axiom
  String.raw`hc[a-z]i[kc]_\w{40,}`, // Honeycomb
  String.raw`NR(?:AK|II)-[\w-]{27,}|\w{36}NRAL\b`, // New Relic
  String.raw`xox[abeprs]-[\w-]{10,}`, // Slack
  String.raw`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`, // JSON Web Token
];

/** In escaped text, a word also begins after `\n`, `\u0026` or `%20`. */
const WORD_START = String.raw`(?:\b|\\[nrt]|\\u00\w\w|%[0-9A-F]{2})`;
const SPACE = '(?: +|%20)';

/** A full stop after a token ends the sentence. */
const TOKEN = String.raw`[\w.~+/=-]*[\w~+/=-]`;
/** Long, or with a digit or inner punctuation, so that "bearer token expired" stays readable. */
const NO_WORD = String.raw`[\w.~+/=-]*(?:\d|[._]\w|[\w-]{16})(?:${TOKEN})?`;

/** Digits that are followed by a path are a port. A password may itself hold `@`. */
const URL_PASSWORD = String.raw`(?:[^\d\s"\\/][^\s"\\@]*|\d+(?:[^\d\s/?#,'"\\@][^\s"\\@]*)?)(?:@[^\s/?,'"\\@]*)*`;

const AUTHORIZATION = String.raw`authorization[\\"' ]*[:=,][\\"' \[]*`;
const SIGNATURE = '(?i:(?:x-amz-|x-goog-)?(?:signature|sig|security-token))';
const KEY_BEGINS = 'BEGIN [A-Z ]*PRIVATE KEY-----';

function between(before: string, credential: string, after?: string): string {
  return `(?P<before>${before})(?:${credential})${after ? `(?P<after>${after})` : ''}`;
}

export const CREDENTIAL = [
  between(WORD_START, KEY_SHAPES.join('|')),
  between(`(?i:${AUTHORIZATION}(?:bearer|basic))${SPACE}`, TOKEN),
  between(`(?i:${AUTHORIZATION}(?:token|api-?key))${SPACE}`, NO_WORD),
  between(`${WORD_START}(?i:bearer)${SPACE}`, NO_WORD),
  between(String.raw`://[^\s:/?"\\\[]*:`, URL_PASSWORD, '@'),
  between(String.raw`(?:[?&;]|\\u0026)${SIGNATURE}=`, String.raw`[\w%~+/=-]+`),
  // A signed URL as a parameter of another.
  between(`%(?i:3F|26)${SIGNATURE}%(?i:3D)`, String.raw`(?:[\w~-]|%(?i:25|2B|2F|3D))+`),
  between(KEY_BEGINS, String.raw`(?:[\w+/=\s]|\\[nr])+`, '-----END'),
  // A key whose end was cut off.
  between(KEY_BEGINS, String.raw`(?:(?:\s|\\[nr])+[\w+/=]{16,})+`),
].join('|');

// biome-ignore lint/suspicious/noTemplateCurlyInString: Go's way to name a group in a replacement
export const MASKED = '${before}[masked]${after}';
