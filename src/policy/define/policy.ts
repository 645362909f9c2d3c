import { isOperator, type Operator } from '../../cluster/operators/operator.js';
import type { Cluster } from '../../cluster/store/cluster.js';
import type { DeepReadonly } from '../../core/base/json.js';
import type { Violation } from '../../core/base/json-schema.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { KubeObject } from '../../core/kube/types.js';
import type { AuditCheck } from './check.js';
import { isCheck } from './check.js';
import type { Match } from './match.js';

/** What every policy takes, in YAML and in TypeScript. */
export interface PolicyOptions<Kind extends string = string> {
  /** Unique in the project. */
  readonly name: string;
  readonly description?: string;
  /** @default everything that the rule applies to */
  readonly match?: Match<Kind>;
  /** The `Kind.group` of operators whose objects may be corrected although the operator may undo it. */
  readonly allowOwners?: readonly string[];
  /** Lets a reclaim policy, or a claim retention policy, become one that deletes data. @default false */
  readonly allowDelete?: boolean;
  /** Lets a database go back a version, and any image go back from a version that someone else has set. @default false */
  readonly allowDowngrade?: boolean;
  /** Helm values to set as well where a chart refuses the change without them. A key has dots between its levels. */
  readonly helmValues?: Readonly<Record<string, unknown>>;
}

export interface Read {
  readonly kind: string;
  /** The policy runs even if the state lacks this kind. `cluster.knows` tells whether it does. @default false */
  readonly optional?: boolean;
  /** Only the namespaces that `match` names are needed. @default false */
  readonly sameNamespaces?: boolean;
}

export interface Reporter {
  /** Reports something that a person should look at. It stops nothing. */
  report(message: string, about?: AnyObject): void;
}

export interface CorrectionContext extends Reporter {
  /** Gives a draft of another object to edit. If the selected object's own change is held, so is this one. */
  edit<T extends KubeObject>(object: DeepReadonly<T>): T;
  /** Asks for an object to exist as given. List its kind under `reads`. With a `hold` message it is only shown. */
  create(object: KubeObject, hold?: string): void;
  /** Shows this policy's change to an object, but does not deliver it. Say what to do instead. */
  hold(message: string, object?: AnyObject): void;
  /** Says why nothing is done, for `trueup explain`. */
  skip(reason: string): void;
  /**
   * Reports that the object lacks what the policy is about, such as a container. For an operator's resource, it is
   * reported only if every component lacks it.
   */
  lacks(message: string): void;
  /** Says why the change is made, in the plan. */
  note(message: string, object?: AnyObject): void;
}

export interface CheckContext extends Reporter {
  /** What the other policies would make of this version of an object. */
  corrected<T extends AnyObject>(object: T): T;
}

export interface PolicyBehaviour<Subject extends KubeObject = KubeObject> {
  /** The kinds to select if `match` names none. The policy runs on those of them that the state has. */
  readonly defaultKinds?: readonly string[];
  /** The kinds that the policy looks up in `cluster`, besides those that it selects. */
  readonly reads?: readonly (string | Read)[];
  /** Also select the pods of controllers. @default false */
  readonly runningPods?: boolean;
  /**
   * The policy never changes where pods may run or what they request, so a snapshot without nodes will do for it.
   * @default false
   */
  readonly keepsPlacement?: boolean;
  /**
   * Holds the policy's change if a spread constraint that it adds would strand a pod in a drain. Otherwise that is a risk.
   * The policy's own holds then have that reason too, `blocks-drains`.
   * @default false
   */
  readonly keepsDrains?: boolean;
  /** Edits a draft of each selected object. Run again on its own result, it must change nothing. */
  correct?(draft: Subject, cluster: Cluster, context: CorrectionContext): void;
  /** Looks at each selected object, after all corrections, and only reports. */
  check?(object: DeepReadonly<Subject>, cluster: Cluster, context: CheckContext): void;
  /** Gives whole objects that should exist. `ensure` builds them from constructs. */
  create?(cluster: Cluster, context: Reporter): readonly KubeObject[];
}

export interface Policy extends PolicyOptions, PolicyBehaviour {
  /** Where the policy was written. */
  readonly source?: { readonly file: string; readonly line: number };
  /** The operators that the project describes itself, with `defineOperator`. */
  readonly operators?: readonly Operator[];
  /** The project's own checks. An exception may name one of them. */
  readonly checks?: readonly AuditCheck[];
  /** The text of the policy's file. A value that is spelt out there is in Git already, and so is no secret. */
  readonly text?: string;
  /** The faults in the policy's definition. If any policy has some, the run reports them all and evaluates nothing. */
  readonly violations: readonly Violation[];
}

export function locationOf({ source, name }: Policy): string {
  return source ? `${source.file}:${source.line}` : `policy ${name}`;
}

/** What a policy file may export. */
export type ProjectDefinition = Policy | Operator | AuditCheck;

export function isPolicy(definition: ProjectDefinition): definition is Policy {
  return !isOperator(definition) && !isCheck(definition);
}

/** Picks the policies from a project's definitions, and gives each of them the operators and checks that are defined there. */
export function policiesAmong(definitions: readonly ProjectDefinition[]): Policy[] {
  const [operators, checks] = [definitions.filter(isOperator), definitions.filter(isCheck)];
  const policies = definitions.filter(isPolicy);
  return policies.length < definitions.length ? policies.map((policy) => ({ ...policy, operators, checks })) : policies;
}
