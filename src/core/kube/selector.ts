import { groupBy } from '../base/collections.js';
import { type DeepReadonly, own } from '../base/json.js';
import { type Labels, labelFault } from './labels.js';
import type { LabelSelector } from './types.js';

/** kubectl's syntax, a plain map, or `matchLabels` and `matchExpressions`. */
export type Selector = string | Labels | DeepReadonly<LabelSelector>;

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values: readonly string[];
}

export class SelectorError extends Error {}

const TERM =
  /^(?:!\s*(?<absent>[^\s!=<>()]+)|(?<key>[^\s!=<>()]+)(?:\s*(?<sign>==?|!=|<|>)\s*(?<value>[^\s!=<>()]*)|\s+(?<set>in|notin)\s*\((?<values>[^()]*)\))?)$/;
const OPERATORS: Record<string, string> = {
  '=': 'In',
  '==': 'In',
  in: 'In',
  '!=': 'NotIn',
  notin: 'NotIn',
  '<': 'Lt',
  '>': 'Gt',
};

/** @throws SelectorError */
export function parseSelector(selector: Selector): Requirement[] {
  const requirements = typeof selector === 'string' ? splitTerms(selector).map(parseTerm) : requirementsOf(selector);
  for (const requirement of requirements) {
    const fault = labelFault(requirement.key, requirement.values) ?? operatorFault(requirement);
    if (fault) throw new SelectorError(fault);
  }
  return requirements;
}

export function satisfies(labels: Labels | undefined, requirements: readonly Requirement[]): boolean {
  return requirements.every(({ key, operator, values }) => {
    const value = own(labels, key) as string | undefined;
    if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
    if (operator === 'In' || operator === 'NotIn') return values.includes(value) === (operator === 'In');
    if (operator !== 'Lt' && operator !== 'Gt') return operator === 'Exists';
    return /^\d+$/.test(value) && Math.sign(Number(value) - Number(values[0])) === (operator === 'Gt' ? 1 : -1);
  });
}

export function isSelectedBy(selector: Selector, labels: Labels | undefined): boolean {
  return satisfies(labels, parseSelector(selector));
}

/** Whether no labels can satisfy both selectors, as with `role=leader` and `role=replica`. */
export function excludeEachOther(one: Selector, other: Selector): boolean {
  const both = groupBy([...parseSelector(one), ...parseSelector(other)], ({ key }) => key);
  return [...both].some(([key, requirements]) => {
    // `*` is no valid value, so it stands for all those that neither selector names.
    const values = ['*', ...requirements.flatMap((requirement) => requirement.values)];
    return ![{}, ...values.map((value) => ({ [key]: value }))].some((labels) => satisfies(labels, requirements));
  });
}

function splitTerms(selector: string): string[] {
  return selector.trim() === '' ? [] : selector.split(/,(?![^()]*\))/).map((term) => term.trim());
}

function parseTerm(term: string): Requirement {
  const parts = TERM.exec(term)?.groups;
  if (!parts) throw new SelectorError(`cannot read "${term}"; write key=value, key!=value, key in (a,b), key or !key`);
  const { absent, key = '', sign, value, set, values } = parts;
  if (absent) return { key: absent, operator: 'DoesNotExist', values: [] };
  return {
    key,
    operator: OPERATORS[sign ?? set ?? ''] ?? 'Exists',
    values: (value ?? values)?.split(',').map((entry) => entry.trim()) ?? [],
  };
}

/** A selector that the API server has accepted, and that therefore needs no check. */
export function requirementsOf(selector: Exclude<Selector, string>): Requirement[] {
  const { matchLabels, matchExpressions, ...plain } = selector as DeepReadonly<LabelSelector>;
  const equalities = [...Object.entries<string>(plain), ...Object.entries(matchLabels ?? {})];
  return [
    ...equalities.map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...(matchExpressions ?? []).map(({ key, operator, values }) => ({ key, operator, values: values ?? [] })),
  ];
}

function operatorFault({ key, operator, values }: Requirement): string | undefined {
  if (operator === 'In' || operator === 'NotIn')
    return values.length > 0 ? undefined : `${key} ${operator} needs values`;
  if (operator === 'Lt' || operator === 'Gt') {
    return /^\d+$/.test(values.join()) ? undefined : `${key} must be compared with a whole number`;
  }
  if (operator !== 'Exists' && operator !== 'DoesNotExist') return `"${operator}" is not a selector operator`;
  return values.length === 0 ? undefined : `${key} ${operator} takes no values`;
}
