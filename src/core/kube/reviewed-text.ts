import { secrecyAt } from './private-text.js';

const TEXT_LINE = /^(\d+ \/(\S*)) =(.*)$/gm;

/** Rewrites each `=text` of the annotation `trueup/reviewed` that quotes unknown free text to `+`, for "present". */
export function withoutReviewedText(kind: string, reviewed: string, isKnown: (text: string) => boolean): string {
  return reviewed.replace(TEXT_LINE, (line, start: string, pointer: string, escaped: string) => {
    const place = stepsOf(pointer).filter((step) => !/^\d+$/.test(step));
    const text = escaped.replace(/\\(.)/g, (_, character) => (character === 'n' ? '\n' : character));
    return secrecyAt(kind, place, text) === 'open' || isKnown(text) ? line : `${start} +`;
  });
}

export function stepsOf(pointer: string): string[] {
  const steps = pointer.split('/');
  if (!pointer.includes('~')) return steps;
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~2', ' ').replaceAll('~0', '~'));
}
