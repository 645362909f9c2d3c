import { getOrCreate } from '../base/collections.js';

const CREDENTIAL_WORD =
  /(password|passwd|passphrase|secret|token|credential|apikey|accesskey|secretkey|privatekey)s?\d*$|^(pass|pwd|pw|creds|requirepass|masterauth|rootpw|bindpw|authorization)$/;
const CREDENTIAL_IF_LAST = /^(auth|cookie|salt)$/;
const KEY_PURPOSE = /^(api|access|secret|private|licen[cs]e|encryption|master|signing|auth|account|client|shared|app)$/;
// `passwordFile` and `existingSecret` say where a credential is, not what it is.
const DESCRIBES_IF_LAST =
  /^(files?|path|dir|names?|ref|namespace|url|uri|endpoint|enabled?|ttl|length|policy|type|method|mode|plugin|encryption|algorithm|timeout|lifetime|seconds|provider|class|header|audience|user|username)$/;
const DESCRIBES_IF_FIRST = /^(existing|image|pull|tls|num|max|min|automount)$/;

const KNOWN_FORMS = new RegExp(
  [
    '-----BEGIN [A-Z ]{0,30}PRIVATE KEY',
    'AGE-SECRET-KEY-',
    String.raw`://[^\s:/@]{0,128}:(?![$%{])[^\s/@]{1,256}@`,
    String.raw`https?://[\w-]{20,256}@`,
    String.raw`:(?![$%{])[^\s:@]{1,256}@(tcp|unix)?\(`,
    String.raw`\b(AKIA|ASIA)[A-Z0-9]{16}\b`,
    String.raw`\b(gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|hvs\.|AIza)[\w-]{16}`,
    String.raw`\beyJ[\w-]{8,2000}\.eyJ`,
    String.raw`hooks\.slack\.com/services/`,
    String.raw`\b(Bearer|Basic) (?=[a-z]{0,20}[A-Z0-9])[\w+/=.-]{12}`,
    String.raw`\b(IDENTIFIED( WITH \w{1,40})? BY|PASSWORD|identified by|password) +'(?![$%{])`,
    String.raw`\b(mysql|mariadb)[\w-]{0,12}\s[^\n]{0,300}(?<=\s)-p["']?[^\s$"']`,
    String.raw`\b(redis-cli\s([^\n]{0,300}\s)?-a|mongo\w{0,10}\s([^\n]{0,300}\s)?-p) ["']?[^\s$"']`,
    String.raw`\bcurl\s([^\n]{0,300}\s)?(-u|--user) ?["']?[^\s:]{1,128}:[^\s$]`,
    '<[Pp]assword>[^<$]',
  ].join('|'),
);
const MENTIONS_CREDENTIAL = /pass|pw|secret|token|cred|key|auth|cookie|salt/i;
// `name=value` and `name: value` anywhere; `name value` for a flag or at the start of a line, as in redis.conf.
const ASSIGNMENT =
  /(?<![\w.-])(?=([\w.-]{2,100})\\?["']?[ \t]{0,20}[=:][ \t]{0,20}\\?["']?([^\s"',;\\]{0,40}))|(?:^[ \t]{0,20}|(?<!\S)--?)(?=([A-Za-z][\w.-]{1,100})[ \t]{1,20}["']?([^\s"'=:-][^\s"']{0,40}))/gm;
// A variable in an embedded manifest or in Helm values.
const NAMED_VALUE = /name["']?: ?["']?([\w.-]{2,100})["']?,?\s{0,200}["']?value["']?: ?["']?([^\s"']{0,40})/g;
const NOT_A_LITERAL =
  /^(|true|false|yes|no|on|off|none|null|[01{[]|\$(\(\w+\)?|\{[\w:?-]+\}|[A-Z_]+)|\{\{.*|\/[\w.-]+\/[\w./-]*)$/i;
const RANDOM_LOOKING = /^(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+][A-Za-z0-9+/]{23,4096}={0,2}$/;

/** Most strings in a cluster: short words, times, paths and domain names. */
const PLAINLY_HARMLESS = /^([\w./-]{0,19}|[\dTZ:-]+|\/[a-z/-]+|[a-z.]+\/[a-z-]+)$/;

const verdicts = new Map<string, boolean>();

/** Whether a variable, flag or key of this name holds a credential. */
export function isCredentialName(name: string): boolean {
  return verdicts.get(name) ?? getOrCreate(verdicts, name, () => judgeName(name));
}

function judgeName(name: string): boolean {
  const words = name
    .slice(name.lastIndexOf('/') + 1)
    .replace(/([a-z0-9])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
  const [first = '', last = ''] = [words[0], words.at(-1)];
  if (DESCRIBES_IF_LAST.test(last) || (DESCRIBES_IF_FIRST.test(first) && /^(secret|token)s?$/.test(last))) return false;
  if (last === 'key') return KEY_PURPOSE.test(words.at(-2) ?? '') || /[A-Z]_KEY$|\.key$/.test(name);
  return CREDENTIAL_IF_LAST.test(last) || words.some((word) => CREDENTIAL_WORD.test(word));
}

/** False for switches, paths and references to variables, which a credential's name may hold harmlessly. */
export function isLiteral(value: string): boolean {
  return !NOT_A_LITERAL.test(value);
}

/** Whether a text, which may be a whole script or configuration file, has a credential in it. */
export function containsCredential(text: string): boolean {
  if (PLAINLY_HARMLESS.test(text)) return false;
  if (KNOWN_FORMS.test(text) || RANDOM_LOOKING.test(text)) return true;
  if (!MENTIONS_CREDENTIAL.test(text)) return false;
  return [...text.matchAll(ASSIGNMENT), ...text.matchAll(NAMED_VALUE)].some(
    ([, name, value, spacedName, spacedValue]) =>
      isCredentialName(name ?? spacedName ?? '') && isLiteral(value ?? spacedValue ?? ''),
  );
}

/** Whether one word of a command line is a credential, as the one after `--password` is. */
export function isCredentialArgument(words: readonly unknown[], index: number): boolean {
  const word = words[index];
  if (typeof word !== 'string' || !isLiteral(word)) return false;
  const previous = words[index - 1];
  // The MySQL clients take `-pSECRET`, which only the command tells from a flag such as `-port=80` or `-persist`.
  const isAttached = /^-p[^\s$-]{3}/.test(word);
  if (isAttached && !/^-p(\d+|[a-z.-]+(=.*)?)$/.test(word)) return true;
  const followsFlag = typeof previous === 'string' && /^--?[\w.-]+$/.test(previous) && !word.startsWith('-');
  if (followsFlag && isCredentialName(previous)) return true;
  return (followsFlag || isAttached) && containsCredential(words.slice(Math.max(0, index - 12), index + 1).join(' '));
}
