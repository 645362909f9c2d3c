import type { Need } from '../../cluster/state/state.js';
import { need } from '../../cluster/state/state.js';
import type { Store } from '../../cluster/store/store.js';
import { getOrCreate, memoized, unique } from '../../core/base/collections.js';
import { type AnyObject, homeNamespaceOf, idOf } from '../../core/kube/identity.js';
import { WORKLOAD_KINDS } from '../../core/kube/workloads.js';
import type { AuditCheck, AuditContext, AuditHarm } from '../../policy/define/check.js';
import type { ClusterSettings } from '../../policy/settings/settings.js';
import { Scene } from '../../rehearsal/scene.js';
import { compileExceptions } from '../gates/exceptions.js';
import { cautionFor, downtimeFor } from './caution.js';
import { Examiner } from './examiner.js';
import { type AuditScope, isAudited, isSeen, kindsNeededBy } from './scope.js';
import type { Inspected } from './workloads.js';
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
  readonly isByHand?: boolean;
  /** When the check's remedy takes the subject down, if that is a database. */
  readonly downtime?: 'restart' | 'drain';
  readonly covers?: readonly AnyObject[];
  readonly isExcepted: boolean;
}

export interface Inspection {
  /** By `keyOf`. It has the findings that are excepted, and those that follow from another, too. */
  readonly reported: ReadonlyMap<string, Reported>;
  /** Every workload, and how many of them the audit is about. */
  readonly inspected: readonly Inspected[];
  readonly workloads: number;
  readonly unseen: readonly string[];
  readonly skipped: readonly AuditCheck[];
}

interface Subject {
  readonly object: AnyObject;
  readonly standsFor?: readonly AnyObject[];
  readonly given: AnyObject | Inspected;
}

export function keyOf(check: string, subject: AnyObject, object = subject): string {
  return `${check} ${idOf(subject)} ${idOf(object)}`;
}

/** Runs every check that the state has enough for. `unmoved` are workloads whose outages are known to be the same here. */
export function inspect(
  store: Store,
  { checks, needs, scope, settings, today }: AuditInput,
  unmoved?: readonly Inspected[],
): Inspection {
  const scene = new Scene(store, { pools: settings.nodePools });
  const examiner = new Examiner(store, needs);
  const exceptionFor = compileExceptions(settings.exceptions, store, today);
  const isMeant = ({ object }: Subject) =>
    isAudited(homeNamespaceOf(object), scope) && !object.metadata.deletionTimestamp;
  const inspected = workloadsIn(scene).map((workload, i) => {
    const { outages, restartTrouble } = unmoved?.[i] ?? workload;
    return { ...workload, outages, restartTrouble };
  });
  const workloads = inspected.map((given) => ({ object: given.object, standsFor: given.standsFor, given }));
  const subjectsOf = memoized((kind: string | undefined): Subject[] =>
    (kind ? examiner.cluster.list(kind).map((object) => ({ object, given: object })) : workloads).filter(isMeant),
  );
  const isUnseen = memoized((kind: string) => !isSeen(kind, store, scope));
  // Pods of all namespaces take room on the nodes, so nothing is rehearsed with only some of them.
  const lacks = (kind: string) => isUnseen(kind) || (kind === 'Node' && !store.sketches.knows('Pod'));
  const wanting = checks.filter((check) => kindsNeededBy(check).some(lacks));
  /** The checks that could not run, on all subjects or on some, each with the kinds that it has asked for. */
  const skipped = new Map(wanting.map((check) => [check, kindsNeededBy(check)]));

  const reported = new Map<string, Reported>();
  for (const check of checks.filter((one) => !wanting.includes(one))) {
    for (const { object: subject, standsFor, given } of subjectsOf(check.kind)) {
      const isExcepted = (at: AnyObject) => exceptionFor({ policy: check, subject, standsFor }, at) !== undefined;
      const report: AuditContext['report'] = (cause, details = {}) => {
        const { at: object = subject, harm = check.harm, fix: step = check.fix, covers } = details;
        const caution = 'metadata' in given ? undefined : cautionFor(check, given);
        const fix = caution ? `${caution.first} Then: ${step}` : step;
        const isByHand = details.isByHand || caution?.isByHand;
        const downtime = 'metadata' in given ? undefined : downtimeFor(check, given);
        const finding = {
          check,
          subject,
          object,
          harm,
          cause,
          fix,
          isByHand,
          downtime,
          covers,
          isExcepted: isExcepted(object),
        };
        getOrCreate(reported, keyOf(check.name, subject, object), () => finding);
      };
      const sees: AuditContext['sees'] = (written) => {
        const { kind } = need(written);
        if (isUnseen(kind) && !isExcepted(subject)) skipped.set(check, unique([...(skipped.get(check) ?? []), kind]));
        return !isUnseen(kind);
      };
      examiner.examine(check, given, { report, sees });
    }
  }
  const unseen = [
    ...[...WORKLOAD_KINDS, ...[...skipped.values()].flat()].filter(isUnseen),
    ...(store.sketches.knows('Pod') ? [] : ['Pod']),
    ...subjectsOf(undefined).flatMap(({ object }) => store.operated.unseenOperatorOf(object)?.kind ?? []),
    ...scene.lacks,
  ];
  return {
    reported,
    inspected,
    workloads: subjectsOf(undefined).length,
    unseen: unique(unseen).sort(),
    skipped: [...skipped.keys()],
  };
}

/** The findings that are not the result of another on the same subject, even of one that is excepted. */
export function rootCausesAmong(reported: readonly Reported[]): Reported[] {
  const found = new Set(
    reported.flatMap(({ check, subject, covers = [], isExcepted }) =>
      // An exception for one subject is none for those that its finding covers.
      [subject, ...(isExcepted ? [] : covers)].map((one) => keyOf(check.name, one)),
    ),
  );
  return reported.filter(({ check, subject }) => !check.follows?.some((name) => found.has(keyOf(name, subject))));
}
