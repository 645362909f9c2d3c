import type { ScalarTag, Tags } from 'yaml';
import { yaml, yamlUtil } from '../base/libraries.js';
import { escapeCharacter } from '../base/text.js';

// Kubernetes, Kustomize and YAML's two versions disagree on which bare words are numbers or booleans. None of them
// takes a word that starts with a letter for one, apart from these.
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
  // Between brackets, Go's reader gives `?` and `:` a meaning that others do not.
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

/** Has a map written on one line, wherever it ends up. */
export function onOneLine<T extends object>(value: T): T {
  oneLiners.add(value);
  return value;
}

function styled(_: unknown, value: unknown): unknown {
  return oneLiners.has(value as object) ? new (yaml().Document)().createNode(value, { flow: true }) : value;
}

/** YAML in which every reader finds the same strings. */
export function writeKubernetesYaml(value: unknown, layout: YamlLayout = {}): string {
  const options = { customTags, lineWidth: 0, aliasDuplicateObjects: false, directives: false, ...layout };
  return yaml().stringify(value, styled, options);
}
