import type { Need } from '../../cluster/state/state.js';
import { Cluster } from '../../cluster/store/cluster.js';
import type { Store } from '../../cluster/store/store.js';
import { memoized } from '../../core/base/collections.js';
import { InputError, messageOf } from '../../core/base/problems.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { namesKind } from '../../core/kube/kinds.js';
import { podTemplateOf } from '../../core/kube/workloads.js';
import { CHECKS } from '../../policy/checks/catalog.js';
import type { AuditCheck, AuditContext, AuditedWorkload } from '../../policy/define/check.js';
import { Lookout } from '../../policy/evaluate/lookout.js';
import { refusePromise } from '../../policy/evaluate/visit.js';
import type { Inspected } from './workloads.js';

/** Runs checks on subjects. A project's own are watched as policies are, so that no private text gets into a report. */
export class Examiner {
  readonly cluster: Cluster;
  private readonly watched: Cluster;
  private readonly lookout: Lookout;

  constructor(store: Store, needs: readonly Need[]) {
    const scopeOf = memoized((kind: string) => (needs.some((one) => namesKind(one.kind, kind)) ? {} : undefined));
    this.lookout = new Lookout(store, new Map());
    this.cluster = new Cluster(store, { scopeOf });
    this.watched = new Cluster(store, {
      scopeOf,
      present: ({ found }) => found.map((one) => this.lookout.viewOf(one)),
    });
  }

  /** @throws InputError if the check does */
  examine(check: AuditCheck, subject: AnyObject | Inspected, context: AuditContext): void {
    const { lookout } = this;
    if (CHECKS.includes(check)) return void check.inspect(subject, this.cluster, context);
    const report: AuditContext['report'] = (cause, details = {}) =>
      context.report(lookout.said(cause), { ...details, fix: details.fix && lookout.said(details.fix) });
    try {
      refusePromise(lookout.visit(() => check.inspect(this.viewOf(subject), this.watched, { ...context, report })));
    } catch (error) {
      const id = idOf('metadata' in subject ? subject : subject.object);
      throw new InputError({ where: `check ${check.name}`, message: `fails on ${id}: ${messageOf(error)}` });
    }
  }

  private viewOf(subject: AnyObject | Inspected): AnyObject | AuditedWorkload {
    if ('metadata' in subject) return this.lookout.viewOf(subject);
    const { standsFor: _, ...workload } = subject;
    const object = this.lookout.viewOf(workload.object);
    const replicated = workload.replicated && this.lookout.viewOf(workload.replicated);
    return { ...workload, object, replicated, spec: podTemplateOf(replicated ?? object)?.spec ?? { containers: [] } };
  }
}
