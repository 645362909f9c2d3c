import { memoized } from '../base/collections.js';

const CREDENTIAL_WORD =
  /(password|passwd|passphrase|secret|token|credential|apikey|accesskey|secretkey|privatekey)s?\d*$|^(?!(by|com|sur|multi)pass$)[a-z]*pass$|^(pwd|pw|creds|masterauth|rootpw|bindpw|authorization|userlist|netrc|dockerconfigjson)$/;
const CREDENTIAL_IF_LAST = /^(auth|cookie|salt|acl)$/;
const KEY_PURPOSE = /^(api|access|secret|private|licen[cs]e|encryption|master|signing|auth|account|client|shared|app)$/;
const HARMLESS_KEY_PURPOSE = /^(topology|partition|routing|sort|primary|public|shard|cache|label)$/;
// `passwordFile` and `existingSecret` say where a credential is, not what it is.
const DESCRIBES_IF_LAST =
  /^(files?|path|dir|names?|ref|namespace|url|uri|endpoint|enabled?|ttl|length|policy|type|method|mode|plugin|encryption|algorithm|timeout|lifetime|expiry|expiration|seconds|size|count|provider|class|header|audience|user|username|arn|history|interval|days|age)$/;
const DESCRIBES_BEFORE = /^(existing|pull|tls|num|max|min|automount|inject)$/;

/** Whether a variable, flag, key or file of this name holds a credential. */
export const isCredentialName = memoized(judgeName);

/** Whether a key only says where a credential is, as both do in `credentials: { name: db, key: password }`. */
export function isReferenceName(name: string): boolean {
  return name === 'key' || name === 'kind' || DESCRIBES_IF_LAST.test(wordsOf(name).at(-1) ?? '');
}

function wordsOf(name: string): string[] {
  return name
    .slice(name.lastIndexOf('/') + 1)
    .replace(/([a-z0-9])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
}

function judgeName(name: string): boolean {
  const words = wordsOf(name);
  const [previous = '', last = ''] = [words.at(-2), words.at(-1)];
  if (DESCRIBES_IF_LAST.test(last) || name.includes('proxy_pass')) return false;
  if (words.some((word, i) => word === 'key' && KEY_PURPOSE.test(words[i - 1] ?? ''))) return true;
  // `SIGNING_KEY` and `tls.key` hold a credential, but `passwordKey` only names the key of a Secret that has one.
  if (last === 'key') return /[A-Z]_KEY$|\.key$/.test(name) && !HARMLESS_KEY_PURPOSE.test(previous);
  const isDescribed = (word: string, i: number) =>
    /^(secret|token)s?$/.test(word) && DESCRIBES_BEFORE.test(words[i - 1] ?? '');
  return CREDENTIAL_IF_LAST.test(last) || words.some((word, i) => CREDENTIAL_WORD.test(word) && !isDescribed(word, i));
}
