import { groupBy } from '../base/collections.js';
import { readDocument } from './documents.js';
import { editYaml, NotEditable } from './editor.js';
import { textsIn, type Update } from './location.js';
import { isWrittenAlike } from './steps.js';

/** The line has an `$imagepolicy` marker, so Flux's image automation would undo an edit. */
export class Automated extends NotEditable {}

const VARIABLE = /\$\{[^}]*\}|\$[A-Z_]\w*|\{\{.*?\}\}/g;
const TEMPLATE = /\{\{[^{}]*\}\}/g;
const AUTOMATED_LINE = /^.*#.*"\$imagepolicy".*$/gm;

export function hasVariable(value: unknown): boolean {
  return variablesIn(value).length > 0;
}

function variablesIn(value: unknown): string[] {
  return textsIn(value).flatMap((text) => text.match(VARIABLE) ?? []);
}

function losesAny(before: readonly string[], after: readonly string[]): boolean {
  const kept = groupBy(after, String);
  return [...groupBy(before, String)].some(([text, all]) => all.length > (kept.get(text)?.length ?? 0));
}

/**
 * Edits a user's YAML document, unless that would overwrite a variable such as `${TAG}`, or a line that Flux's image
 * automation sets.
 * @throws NotEditable
 */
export function rewrite(text: string, wanted: unknown): string {
  const old = readDocument(text);
  if (old === undefined) throw new NotEditable('it is a template, or is not valid YAML');
  if (isWrittenAlike(old ?? {}, wanted ?? {})) return text;
  if (losesAny(variablesIn(old), variablesIn(wanted))) throw new NotEditable('the value is filled in from a variable');
  const edited = editYaml(text, wanted);
  if (losesAny(text.match(AUTOMATED_LINE) ?? [], edited.match(AUTOMATED_LINE) ?? []))
    throw new Automated("the line has an $imagepolicy marker, so Flux's image automation would set it back");
  return edited;
}

/** Parses a string that holds YAML, such as an inline patch. An ApplicationSet's `{{…}}` is read as a plain word. */
export function readInsideText(text: string): unknown {
  return readDocument(text.replace(TEMPLATE, 'parameter'));
}

/** Turns an update of a value into an update of a string that holds that value as YAML, such as an inline patch. */
export function insideText(update: Update): Update {
  return (text = '') => {
    // An ApplicationSet's `{{…}}` is not valid YAML, so each is masked during the edit, and then put back.
    const parameters = String(text).match(TEMPLATE) ?? [];
    let count = 0;
    const old = String(text).replace(TEMPLATE, () => `$TRUEUP_${count++}_`);
    const ending = old === '' || old.endsWith('\n') ? '' : '\n';
    const edited = rewrite(old + ending, update(readDocument(old) ?? undefined));
    return edited
      .slice(0, edited.length - ending.length)
      .replace(/\$TRUEUP_(\d+)_/g, (mask, i) => parameters[i] ?? mask);
  };
}
