import type { ScalarTag, Tags } from 'yaml';
import { lazy } from '../base/collections.js';
import { yaml, yamlUtil } from '../base/libraries.js';
import { escapeCharacter } from '../base/text.js';

// YAML readers disagree on which unquoted words are numbers or booleans. A word that starts with a letter is a string
// to all of them, except for these words.
const RESERVED_WORD = /^(y|n|yes|no|on|off|true|false|null|e[+-]?\d+)$/i;
const SIMPLE_WORD = /^([A-Za-z/]|\.\.?\/)[\w./-]*$/;
const ORDINARY_LINE = /^[A-Za-z/][ -~]*$/;
const ORDINARY_LINES = /^[!-~][ -~]*\n[ -~\n]*$/;
const QUOTED_JSON = /^[[{][ -&(-~]*$/;

export function doubleQuoted(text: string): string {
  return JSON.stringify(text).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escapeCharacter);
}

function isOrdinaryText(text: string): boolean {
  return ORDINARY_LINE.test(text) && !RESERVED_WORD.test(text);
}

const portableString: ScalarTag['stringify'] = (item, context, onComment, onChompKeep) => {
  const text = String(item.value);
  if (SIMPLE_WORD.test(text) && !RESERVED_WORD.test(text)) return text;
  const isBlock = ORDINARY_LINES.test(text) && !/\s\n| $/.test(text) && !context.implicitKey;
  // Inside brackets or braces, Go's YAML reader gives `?` and `:` a special meaning, so text there is quoted.
  const isBare = !context.inFlow && (isBlock || isOrdinaryText(text));
  if (isBare) return yamlUtil().stringifyString(item, context, onComment, onChompKeep);
  return QUOTED_JSON.test(text) && text.includes('"') ? `'${text}'` : doubleQuoted(text);
};

function customTags(tags: Tags): Tags {
  const { stringTag } = yamlUtil();
  return tags.map((tag) => (tag === stringTag ? { ...stringTag, stringify: portableString } : tag));
}

export interface YamlLayout {
  readonly indent?: number;
  readonly indentSeq?: boolean;
  readonly collectionStyle?: 'block' | 'flow';
}

const oneLiners = new WeakSet<object>();

/** Marks a map or list so that `writeKubernetesYaml` writes it on one line, as `{ a: 1 }`. */
export function onOneLine<T extends object>(value: T): T {
  oneLiners.add(value);
  return value;
}

function styled(_: unknown, value: unknown): unknown {
  return oneLiners.has(value as object) ? new (yaml().Document)().createNode(value, { flow: true }) : value;
}

/** A new document would put its schema together anew for each of thousands of manifests. */
const scratchDocument = lazy(() => new (yaml().Document)(undefined, { customTags }));

/** Writes YAML, and quotes each string that kubectl, Kustomize or another reader could take for something else. */
export function writeKubernetesYaml(value: unknown, layout: YamlLayout = {}): string {
  const document = scratchDocument();
  document.contents = document.createNode(value, styled, { aliasDuplicateObjects: false });
  return document.toString({ lineWidth: 0, directives: false, ...layout });
}
