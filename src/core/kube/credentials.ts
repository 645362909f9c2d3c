import { isCredentialName } from './credential-names.js';

/** Matches where a literal value starts, and not a variable or a template such as `$PASSWORD` or `{{ .pw }}`. */
const LITERAL = String.raw`(?![$\x60{]|%s|%\()`;
const ARGUMENTS = String.raw`\s([^\n]{0,300}\s)?`;

const KNOWN_FORMS = new RegExp(
  [
    '-----BEGIN [A-Z ]{0,30}PRIVATE KEY',
    'AGE-SECRET-KEY-',
    String.raw`\b(AKIA|ASIA)[A-Z0-9]{16}\b`,
    String.raw`\b(gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|hvs\.|AIza)[\w-]{16}`,
    String.raw`\beyJ[\w-]{8,2000}\.eyJ`,
    String.raw`hooks\.slack\.com/services/`,
    String.raw`\b(Bearer|Basic) (?=[a-z]{0,20}[A-Z0-9])[\w+/=.-]{12}`,
    // Connection strings with a password. `://host:8080/a@b` is not one: that is a port and a path.
    String.raw`://[^\s:/]{0,128}:${LITERAL}(?!\d{1,5}[/,])[^\s@]{1,256}@`,
    String.raw`https?://[\w-]{20,256}@`,
    String.raw`:${LITERAL}[^\s:@]{1,256}@(/|(tcp|unix)?\()`,
    String.raw`jdbc:oracle:\w{1,10}:[^\s/@]{1,128}/${LITERAL}[^\s@]{1,256}@`,
    // Passwords in SQL, in PostgreSQL's .pgpass, and in Redis's ACL and Sentinel files.
    String.raw`\b(IDENTIFIED( WITH \w{1,40})? BY|identified by|PASSWORD|password|PASSWORD FOR \S{1,128} ?=) +['"]${LITERAL}`,
    String.raw`(^|\n)[\w.*-]{1,128}:(\d{1,5}|\*):[\w*-]{1,64}:[\w*-]{1,64}:${LITERAL}\S`,
    String.raw`(^|\n)(user \S{1,64}${ARGUMENTS}>|sentinel auth-pass \S{1,128} )${LITERAL}\S`,
    // Clients that take a password after a short flag.
    String.raw`\b(mysql|mariadb)[\w-]{0,12}${ARGUMENTS}-p["']?${LITERAL}[^\s"']`,
    String.raw`\b((redis|valkey|keydb)-cli${ARGUMENTS}-a|(mongo\w{0,10}|cqlsh|sshpass|cypher-shell)${ARGUMENTS}-p|sqlcmd${ARGUMENTS}-P) ["']?${LITERAL}[^\s"']`,
    String.raw`\b(curl|etcdctl)${ARGUMENTS}(-u|--user)[ =]?["']?[^\s:]{1,128}:${LITERAL}\S`,
  ].join('|'),
);
const MENTIONS_CREDENTIAL = /pass|pw|secret|token|cred|key|auth|cookie|salt/i;

const NAME = String.raw`([\w.-]{2,100})`;
const VALUE = String.raw`\\?["']?([^\s"',;&<\\]{0,80})`;
/** The ways in which a text may assign a value to a name. Each pattern captures the name and the start of the value. */
const ASSIGNMENTS = [
  // `name=value` and `name: value`, but not the shell's `${name:-}`.
  String.raw`(?<![\w.-]|\$\{)(?=${NAME}\\?["']?[ \t]{0,80}[=:][ \t]{0,80}${VALUE})`,
  String.raw`\$\{${NAME}:?[-=]([^\s}]{0,80})`,
  // A YAML value on a line of its own.
  String.raw`(?<![\w.-])${NAME}:\r?\n[ \t]{1,80}([^\s:#-][^\s:]{0,80})\r?$`,
  // `name value` for a flag, or at the start of a line as in redis.conf.
  String.raw`(?:^[ \t]{0,20}|(?<!\S)--?)(?=(?=[A-Za-z])${NAME}[ \t]{1,80}(?![\s=:-])${VALUE})`,
  `<${NAME}>${VALUE}`,
  // An env entry such as `{ name: PASSWORD, value: x }` in an embedded manifest, or in Helm values.
  String.raw`name["']?: ?["']?${NAME}["']?,?\s{0,200}["']?value["']?: ?${VALUE}`,
].map((pattern) => new RegExp(pattern, 'gm'));

const SWITCH = /^(|true|false|yes|no|on|off|none|null|[01{[]|md5|trust|peer|scram-sha-256)$/i;
const REFERENCE = /^(\$(\(\w*\)?|\{\w+(:?[-?][^}]*)?\}?|[A-Z_][A-Z_\d]*)|`\w*|\{\{.*)$/;
/** The address of a secret in a secrets manager, such as `vault:secret/db#password`. It is not a secret itself. */
const ADDRESS =
  /^(vault:[\w./#-]+|arn:aws[\w-]*:[\w:/+=.@-]+|(ref\+[a-z]+|op):\/\/\S+|projects\/[\w-]+\/secrets\/[\w/-]+)$/;
const PATH = /^\/([a-z_.-][\w.-]*\/[\w./-]*|[\w-]+\.[a-z]{2,5})$/;
const RANDOM_LOOKING = /^(?=.*\d)(?=.*[a-z])(?=.*[A-Z])(?!.*\/[a-z]{5,}\/)[A-Za-z0-9+/]{24,8192}={0,2}$/;
/** A fast path for most strings in a cluster: short words, times, paths and domain names. */
const PLAINLY_HARMLESS = /^([\w./-]{0,19}|[\dTZ:-]+|\/[a-z/-]+|[a-z.]+\/[a-z-]+)$/;

/** Whether a value could be a credential itself, unlike `true`, `/etc/db/password` or `$(DB_PASSWORD)`. */
export function isLiteral(value: string): boolean {
  return !SWITCH.test(value) && !REFERENCE.test(value) && !ADDRESS.test(value) && !PATH.test(value);
}

/** Whether a text, which may be a whole script or configuration file, has a credential in it. */
export function containsCredential(whole: string): boolean {
  if (PLAINLY_HARMLESS.test(whole) || ADDRESS.test(whole)) return false;
  const text = whole.replace(/\\\r?\n/g, ' ');
  if (KNOWN_FORMS.test(text) || RANDOM_LOOKING.test(text)) return true;
  if (!MENTIONS_CREDENTIAL.test(text)) return false;
  return ASSIGNMENTS.some((pattern) =>
    [...text.matchAll(pattern)].some(([, name = '', value = '']) => isCredentialName(name) && isLiteral(value)),
  );
}

/** Whether one word of a command line is a credential, as the one after `--password` is. */
export function isCredentialArgument(words: readonly unknown[], index: number): boolean {
  const word = words[index];
  const previous = words[index - 1];
  const followsFlag = typeof previous === 'string' && /^--?[\w.-]+$/.test(previous);
  if (typeof word !== 'string' || !(followsFlag || word.startsWith('-')) || !isLiteral(word)) return false;
  // MySQL's clients take `-pSECRET`. What may also be a flag, such as `-port=80`, is judged by its command below.
  const isAttached = /^-p[^\s$-]{3}/.test(word);
  if (isAttached && !/^-p(\d+|[a-z.-]+(=.*)?)$/.test(word)) return true;
  if (followsFlag && !word.startsWith('-') && isCredentialName(previous)) return true;
  return containsCredential(words.slice(Math.max(0, index - 12), index + 1).join(' '));
}

/** Whether one of the texts has all the given words as whole words: `postgresql` does not spell out `postgres`. */
export function isSpeltOut(words: readonly string[], texts: readonly string[]): boolean {
  const stands = (word: string, text: string) => {
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1))
      if (!/[\w-]/.test(`${text[at - 1] ?? ''}${text[at + word.length] ?? ''}`)) return true;
    return false;
  };
  return texts.some((text) =>
    words.every((word) => [word, JSON.stringify(word).slice(1, -1)].some((form) => stands(form, text))),
  );
}
