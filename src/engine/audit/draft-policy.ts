import { groupBy, sortBy, unique } from '../../core/base/collections.js';
import { type AnyObject, homeNamespaceOf, idOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import CATALOG from '../../policy/catalog.js';
import type { Remedy } from '../../policy/define/check.js';
import type { Match } from '../../policy/define/match.js';
import type { Policy } from '../../policy/define/policy.js';
import type { Reported } from './inspect.js';
import type { Recommendation } from './result.js';

/** The labels that usually name an app, the most exact first. */
const APP_LABELS = ['app.kubernetes.io/instance', 'app.kubernetes.io/name', 'app'];

/** A remedy on its way to a recommendation. It loses the objects on which it does no good. */
export class DraftPolicy {
  private readonly spared = new Map<string, AnyObject>();

  constructor(
    readonly name: string,
    readonly remedy: Remedy,
    private readonly found: readonly Reported[],
  ) {}

  /** The findings that it is still meant to remove. */
  get findings(): Reported[] {
    return this.found.filter(({ subject }) => !this.spared.has(idOf(subject)));
  }

  spare(subject: AnyObject): void {
    this.spared.set(idOf(subject), subject);
  }

  written(): Recommendation['policy'] {
    return { name: this.name, rule: this.remedy.rule, match: this.match(), ...this.remedy.options };
  }

  /** Undefined if no built-in rule takes the remedy. */
  compiled(): Policy | undefined {
    const policy = CATALOG.find(({ ruleName }) => ruleName === this.remedy.rule)?.(this.written() as never);
    return policy?.violations.length === 0 ? policy : undefined;
  }

  private match(): Match {
    const subjects = this.findings.map(({ subject }) => subject);
    const homes = unique(subjects.map(homeNamespaceOf));
    const namespaces = homes.includes(undefined) ? undefined : (homes as string[]).sort();
    const labelOf = (object: AnyObject, key: string) => object.metadata.labels?.[key] ?? '';
    const key = this.remedy.restarts && APP_LABELS.find((one) => subjects.every((subject) => labelOf(subject, one)));
    const values = key ? unique(subjects.map((subject) => labelOf(subject, key))).sort() : [];
    const own = this.remedy.restarts && !key && unique(subjects.map(({ metadata }) => metadata.name)).sort();
    // An operator's resource may also be selected by its pods' labels, so those of its own do not rule it out.
    const mayFit = (object: AnyObject) =>
      (!namespaces || homes.includes(homeNamespaceOf(object))) &&
      (!own || own.includes(object.metadata.name) || kindOf(object).includes('.')) &&
      (!key || values.includes(labelOf(object, key)) || kindOf(object).includes('.'));
    const spared = sortBy([...this.spared.values()].filter(mayFit), idOf);
    const exclude = [...groupBy(spared, (one) => `${kindOf(one)} ${homeNamespaceOf(one)}`).values()].map((group) => {
      const namespace = homeNamespaceOf(group[0]);
      const names = group.map(({ metadata }) => metadata.name);
      return { kinds: [kindOf(group[0])], ...(namespace && { namespaces: [namespace] }), names };
    });
    return {
      ...(namespaces && { namespaces }),
      ...(own && { names: own }),
      ...(key && { labels: { matchExpressions: [{ key, operator: 'In', values }] } }),
      ...(exclude.length > 0 && { exclude }),
    };
  }
}
