import type { Need } from '../../cluster/state/state.js';
import { Cluster } from '../../cluster/store/cluster.js';
import type { Store } from '../../cluster/store/store.js';
import { memoized, unique } from '../../core/base/collections.js';
import { InputError, messageOf } from '../../core/base/problems.js';
import { type AnyObject, homeNamespaceOf, idOf } from '../../core/kube/identity.js';
import { namesKind } from '../../core/kube/kinds.js';
import { WORKLOAD_KINDS } from '../../core/kube/workloads.js';
import type { AuditCheck, AuditedWorkload, AuditHarm } from '../../policy/define/check.js';
import { refusePromise } from '../../policy/evaluate/visit.js';
import type { ClusterSettings } from '../../policy/settings/settings.js';
import { Scene } from '../../rehearsal/scene.js';
import { compileExceptions } from '../gates/exceptions.js';
import { type AuditScope, isAudited, isSeen, kindsNeededBy } from './scope.js';
import { workloadsIn } from './workloads.js';

export interface AuditInput {
  readonly checks: readonly AuditCheck[];
  readonly needs: readonly Need[];
  readonly scope: AuditScope;
  readonly settings: ClusterSettings;
  readonly today: string;
}

/** A finding as its check has reported it. */
export interface Reported {
  readonly check: AuditCheck;
  /** What was inspected. A policy that is to fix the finding selects this. */
  readonly subject: AnyObject;
  readonly object: AnyObject;
  readonly harm: AuditHarm;
  readonly cause: string;
  readonly fix: string;
  readonly isExcepted: boolean;
}

export interface Inspection {
  /** By `keyOf`. It has the findings that are excepted, and those that follow from another, too. */
  readonly reported: ReadonlyMap<string, Reported>;
  readonly workloads: number;
  readonly unseen: readonly string[];
  readonly skipped: readonly AuditCheck[];
}

interface Subject {
  readonly object: AnyObject;
  readonly standsFor?: readonly AnyObject[];
  readonly given: AnyObject | AuditedWorkload;
}

export function keyOf(check: string, subject: AnyObject, object = subject): string {
  return `${check} ${idOf(subject)} ${idOf(object)}`;
}

/** Runs every check that the state has enough for. */
export function inspect(store: Store, { checks, needs, scope, settings, today }: AuditInput): Inspection {
  const scene = new Scene(store, { pools: settings.nodePools });
  const scopeOf = memoized((kind: string) => (needs.some((one) => namesKind(one.kind, kind)) ? {} : undefined));
  const cluster = new Cluster(store, { scopeOf });
  const exceptionFor = compileExceptions(settings.exceptions, store, today);
  const isMeant = ({ object }: Subject) =>
    isAudited(homeNamespaceOf(object), scope) && !object.metadata.deletionTimestamp;
  const workloads = workloadsIn(scene).map((given) => ({ object: given.object, standsFor: given.standsFor, given }));
  const subjectsOf = memoized((kind: string | undefined): Subject[] =>
    (kind ? cluster.list(kind).map((object) => ({ object, given: object })) : workloads).filter(isMeant),
  );
  // Pods of all namespaces take room on the nodes, so nothing is rehearsed with only some of them.
  const lacks = (kind: string) => !isSeen(kind, store, scope) || (kind === 'Node' && !store.sketches.knows('Pod'));
  const skipped = checks.filter((check) => kindsNeededBy(check).some(lacks));

  const reported = new Map<string, Reported>();
  for (const check of checks.filter((one) => !skipped.includes(one))) {
    for (const { object: subject, standsFor, given } of subjectsOf(check.kind)) {
      const report: Parameters<AuditCheck['inspect']>[2]['report'] = (cause, details = {}) => {
        const { at: object = subject, harm = check.harm, fix = check.fix } = details;
        const key = keyOf(check.name, subject, object);
        const isExcepted = exceptionFor({ policy: check, subject, standsFor }, object) !== undefined;
        if (!reported.has(key)) reported.set(key, { check, subject, object, harm, cause, fix, isExcepted });
      };
      try {
        refusePromise(check.inspect(given, cluster, { report }));
      } catch (error) {
        throw new InputError({
          where: `check ${check.name}`,
          message: `fails on ${idOf(subject)}: ${messageOf(error)}`,
        });
      }
    }
  }
  const unseen = [
    ...[...WORKLOAD_KINDS, ...skipped.flatMap(kindsNeededBy)].filter((kind) => !isSeen(kind, store, scope)),
    ...(store.sketches.knows('Pod') ? [] : ['Pod']),
    ...subjectsOf(undefined).flatMap(({ object }) => store.operated.unseenOperatorOf(object)?.kind ?? []),
    ...scene.lacks,
  ];
  return { reported, workloads: subjectsOf(undefined).length, unseen: unique(unseen).sort(), skipped };
}

/** The findings that are not the result of another on the same subject, even of one that is excepted. */
export function rootCausesAmong(reported: readonly Reported[]): Reported[] {
  const found = new Set(reported.map(({ check, subject }) => keyOf(check.name, subject)));
  return reported.filter(({ check, subject }) => !check.follows?.some((name) => found.has(keyOf(name, subject))));
}
