// RE2, so matching takes linear time. It has no lookaround: text that must stay is captured as `lead`, `name`,
// `before` or `after` and put back. No credential holds a quote or half an escape, so JSON text stays JSON.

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
const TOKEN_NAME =
  'api[_-]?key|(?:access|refresh|auth|api|session|security|private)[_-]?token|client[_-]?secret|secret[_-]?(?:access[_-]?)?key|x-honeycomb-team';
const PASSWORD_NAME = 'passw(?:or)?d';
const SECRET_NAME = `(?i:${TOKEN_NAME}|${PASSWORD_NAME})`;
const PARAMETER = `(?:${SIGNATURE}|${SECRET_NAME})`;
const PARAMETER_START = String.raw`(?:[?&;]|\\u0026)`;
const PARAMETER_VALUE = String.raw`[^\s&;#"'\\<>]*[^\s&;#"'\\<>.,:)}]`;

const SIGN = String.raw`\w~+/=%!@#$*^-`;
/** Four or more characters with a digit, so that `api_key=self.key` and `has_password=1` stay. */
const LITERAL = String.raw`(?:[.${SIGN}]{3,}\d|[.${SIGN}]*\d[${SIGN}]{3})(?:[.${SIGN}]*[${SIGN}])?`;
/** From a name to its quoted value. A bare number after a quoted name is left, or JSON would not stay JSON. */
const TO_QUOTED = String.raw`(?:\\*["'])? ?[:=] ?\[?b?\\*["']`;
const COOKIE = String.raw`[\w.-]+=[^\s;"'\\]+`;
const KEY_BEGINS = 'BEGIN [A-Z ]*PRIVATE KEY-----';

function between(before: string, credential: string, after?: string): string {
  return `(?P<before>${before})(?:${credential})${after ? `(?P<after>${after})` : ''}`;
}

/** Matching pays at every character for each way to begin, so alternatives share their beginning. */
function following(lead: string, ...alternatives: string[]): string {
  return `(?P<lead>${lead})(?:${alternatives.join('|')})`;
}

export const CREDENTIAL = [
  following(WORD_START, ...KEY_SHAPES, between(`(?i:bearer)${SPACE}`, NO_WORD)),
  following(
    `(?i:${AUTHORIZATION})`,
    between(`(?i:bearer|basic)${SPACE}`, TOKEN),
    between(`(?i:token|api-?key)${SPACE}`, NO_WORD),
  ),
  between(String.raw`://[^\s:/?"\\\[]*:`, URL_PASSWORD, '@'),
  following(
    PARAMETER_START,
    between(`${SIGNATURE}=`, String.raw`[\w%~+/=-]+`),
    between(`${SECRET_NAME}=`, PARAMETER_VALUE),
    between('token=', LITERAL),
  ),
  // A query without its question mark. `sig=15` is a signal.
  between(`(?:^|")${SIGNATURE}=`, String.raw`[\w%~+/=-]{8,}[\d%][\w%~+/=-]*`),
  following(
    String.raw`\b|_|\\[nrt]`,
    // Between quotes, the value goes on to the closing one.
    `(?P<name>${SECRET_NAME})(?:${between('=|: ?', LITERAL)}|${between(TO_QUOTED, String.raw`${LITERAL}[^"'\\\n]*`)})`,
    between(`(?i:cookie)(?:: ?|${TO_QUOTED})`, `${COOKIE}(?:; ?${COOKIE})*`),
  ),
  // A URL as a parameter of another.
  between(`%(?i:3F|26)${PARAMETER}%(?i:3D)`, String.raw`(?:[\w~-]|%(?i:25|2B|2F|3D))+`),
  between(KEY_BEGINS, String.raw`(?:[\w+/=\s]|\\[nr])+`, '-----END'),
  // A key whose end was cut off.
  between(KEY_BEGINS, String.raw`(?:(?:\s|\\[nr])+[\w+/=]{16,})+`),
].join('|');

const HEADER_NAME = `authorization|cookies?|${TOKEN_NAME}`;

/** A key that says its value holds a credential, such as `http.request.header.x-api-key`. */
export const CREDENTIAL_KEY = `(?i)(?:^|[._-])(?:${HEADER_NAME}|${PASSWORD_NAME}|url[.]query)$`;

const CHARACTER = String.raw`(?:[^"\\]|\\.)`;
/** Not just words, so that `authorization = "denied"` stays. */
const NO_WORDS = String.raw`${CHARACTER}*(?:[\d=+/]|[._]\w|[a-z][A-Z]|[\w-]{16})${CHARACTER}*`;
/** So that `has_password = "true"` stays. */
const NO_BOOLEAN = String.raw`(?i:[^"\\tf]|\\.|t${unlike('rue')}|f${unlike('alse')})${CHARACTER}*`;
const SCHEME = '(?:(?i:bearer|basic|token|api-?key|digest|negotiate) )?';

/** What follows a letter, unless it is just these letters: it ends sooner, differs at one, or goes on. */
function unlike(letters: string): string {
  return [...letters].reduceRight(
    (rest, letter) => String.raw`(?:\b|[^\W${letter}]|${letter}${rest})`,
    CHARACTER,
  );
}

/** The value of such a key, in JSON. A pattern cannot step through a list, so its items become one. */
function keyed(name: string, value: string, kept = ''): string {
  const items = `(?:${CHARACTER}*",")*${value}(?:","${CHARACTER}*)*`;
  return following(
    `["._-](?i:${name})":`,
    between(`"${kept}`, value),
    between(String.raw`\["${kept}`, items),
  );
}

/** For the JSON of a map alone, where every quote is known to be JSON's own. */
export const KEYED_CREDENTIAL = [
  // A query's first parameter has nothing before it.
  between(`"url[.]query":"${PARAMETER}=`, String.raw`[^&"\\]+`),
  between('"url[.]query":"token=', String.raw`[^&"\\]*\d[^&"\\]*`),
  keyed(HEADER_NAME, NO_WORDS, SCHEME),
  keyed(PASSWORD_NAME, NO_BOOLEAN),
  keyed('authorization', `${CHARACTER}+`, '(?i:bearer|basic) '),
].join('|');

// biome-ignore lint/suspicious/noTemplateCurlyInString: Go's way to name a group in a replacement
export const MASKED = '${lead}${name}${before}[masked]${after}';
