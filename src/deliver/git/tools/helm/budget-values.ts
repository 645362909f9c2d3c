import { equal } from '../../../../core/base/json.js';
import { getField } from '../../../../core/kube/field-path.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { valueAt } from '../../../../core/yaml/location.js';
import type { ValueChange } from './field-values.js';
import type { Key, Values } from './keys.js';
import { distinctKeys } from './keys.js';

const BUDGET = /(pdb|disruptionbudgets?)(enabled?)?$/i;
const SWITCHES = ['create', 'enabled', 'enable'];
const MAX_GUESSES = 8;

/** Guesses which value makes a chart build a budget: a switch such as `pdb.create` or, if there is none, the limit itself. */
export function budgetValues(budget: AnyObject, { keys, effective }: Values): ValueChange[] {
  const isKnown = (key: Key) => keys.some((other) => equal(other, key));
  const setting = (key: Key, value: unknown): ValueChange[] =>
    valueAt(effective, key) ? [] : [[{ key, update: () => value }]];
  const sections = keys.flatMap((key) => key.flatMap((step, i) => (BUDGET.test(step) ? [key.slice(0, i + 1)] : [])));
  const guesses = distinctKeys(sections).flatMap((section) => {
    if (typeof valueAt(effective, section) === 'boolean') return setting(section, true);
    const toggle = SWITCHES.map((name) => [...section, name]).find(isKnown);
    if (toggle) return setting(toggle, true);
    const limit = getField(budget, ['spec', 'minAvailable']) === undefined ? 'maxUnavailable' : 'minAvailable';
    return setting([...section, limit], getField(budget, ['spec', limit]));
  });
  return guesses.slice(0, MAX_GUESSES);
}
