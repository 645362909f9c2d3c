import { divergingTemplatesOf, type OperatedPart, standInFor } from '../../cluster/operators/stand-in.js';
import { translate } from '../../cluster/operators/translate.js';
import type { Cluster } from '../../cluster/store/cluster.js';
import { NotInSnapshot } from '../../cluster/store/omissions.js';
import type { Operated } from '../../cluster/store/operated.js';
import { progressOf } from '../../cluster/store/rollout.js';
import { unique } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { messageOf } from '../../core/base/problems.js';
import { listOf } from '../../core/base/words.js';
import { type Difference, diffObjects } from '../../core/kube/diff.js';
import { formatPath, getField } from '../../core/kube/field-path.js';
import { type AnyObject, idOf, refOf } from '../../core/kube/identity.js';
import type { KubeObject, StatefulSet } from '../../core/kube/types.js';
import type { Finding } from '../../core/plan/plan.js';
import { findingOn } from '../../core/plan/plan.js';
import type { Policy } from '../define/policy.js';
import type { Lookout } from './lookout.js';
import { CorrectionVisit, type Draft, type VersionOf, type Visit, type VisitResult } from './visit.js';

/** Runs a workload policy on an operator's resource: it edits a stand-in workload for each selected component. */
export class OperatorVisit implements Visit {
  readonly subject: AnyObject;
  readonly standsFor: readonly AnyObject[];

  constructor(
    readonly policy: Policy,
    private readonly operated: Operated,
    private readonly selected: readonly OperatedPart[],
    private readonly cluster: Cluster,

    private readonly lookout: Lookout,
  ) {
    this.subject = operated.resource;
    this.standsFor = selected.flatMap(({ children }) => children);
  }

  run(versions: VersionOf): VisitResult {
    const { subject, operated, lookout } = this;
    const base = versions(subject);
    const runs = operated.parts.map((part) => {
      const before = standInFor(base, part);
      const result = this.selected.includes(part) ? this.runOn(before, versions) : undefined;
      const own = result?.edits.get(before);
      const differences = own ? lookout.differencesOf(before, own.draft) : [];
      return { part, before, after: lookout.plain(own?.draft ?? before) as StatefulSet, own, differences, result };
    });
    const results = runs.flatMap(({ result }) => result ?? []);
    const standIns: AnyObject[] = runs.map(({ before }) => before);
    const edits = new Map(
      results.flatMap((result) => [...result.edits].filter(([object]) => !standIns.includes(object))),
    );

    // The policy may have edited the resource itself too.
    const direct = edits.get(subject);
    const translated = translate(lookout.plain(direct?.draft ?? base), operated.operator, runs);
    const drafts = [...runs.flatMap(({ own }) => own ?? []), ...(direct ? [direct] : [])];
    const draft: Draft = { base, draft: base as KubeObject, notes: drafts.flatMap(({ notes }) => notes) };
    edits.set(
      subject,
      typeof translated === 'string'
        ? { ...draft, hold: translated, unplaced: runs.flatMap(({ differences }) => differences) }
        : { ...draft, draft: translated as KubeObject, hold: drafts.find(({ hold }) => hold !== undefined)?.hold },
    );
    const ids = standIns.map(idOf);
    const complies =
      typeof translated !== 'string' && equal(getField(translated, ['spec']), getField(subject, ['spec']));
    const lags = complies
      ? runs.flatMap(({ part, before, result, differences }) =>
          result ? this.lagOf(part, before, differences, versions) : [],
        )
      : [];
    const isLackedByAll = results.every(({ lacking = [] }) => lacking.length > 0);
    return {
      edits,
      findings: results
        .flatMap(({ findings, lacking }) => findings.filter((one) => isLackedByAll || !lacking?.includes(one)))
        .map((one) => (ids.includes(idOf(one.object)) ? { ...one, object: refOf(subject) } : one))
        .concat(lags),
      creations: results.flatMap(({ creations = [] }) => creations),
      skipped: results.every(({ skipped }) => skipped !== undefined) ? results[0]?.skipped : undefined,
    };
  }

  /**
   * Reports pods that do not comply although the operator's resource does. `unwritten` is what the policy wants of the
   * stand-in, but that changes no field of the resource.
   */
  private lagOf(
    part: OperatedPart,
    standIn: StatefulSet,
    unwritten: readonly Difference[],
    versions: VersionOf,
  ): Finding[] {
    const differences = [
      ...unwritten,
      ...divergingTemplatesOf(part).flatMap((template) => {
        const running = { ...standIn, spec: { ...standIn.spec, template } };
        const edit = this.runOn(running, versions).edits.get(running);
        return edit ? diffObjects(running, this.lookout.plain(edit.draft)) : [];
      }),
    ];
    // During a rollout the pods are expected to lag behind.
    if (differences.length === 0 || part.children.some((child) => progressOf(child, this.lookout.store))) return [];
    const paths = listOf(unique(differences.map(({ path }) => formatPath(path))));
    const message = `It has nothing left to change, but the pods of ${standIn.metadata.name} still differ in ${paths}. ${this.operated.operator.name} has not passed that on, or sets it itself.`;
    return [findingOn(this.subject, [this.policy.name], message)];
  }

  /** A stand-in may lack what a policy expects of a real workload, so an error here is only a finding. */
  private runOn(standIn: AnyObject, versions: VersionOf): VisitResult {
    const visit = new CorrectionVisit(this.policy, standIn, this.cluster, this.lookout);
    try {
      return visit.run((object) => (object === standIn ? standIn : versions(object)));
    } catch (error) {
      if (error instanceof NotInSnapshot) throw error;
      const message = `The policy fails on the pods that ${this.operated.operator.name} makes of it: ${messageOf(error)}`;
      return { edits: new Map(), findings: [findingOn(this.subject, [this.policy.name], message)] };
    }
  }
}
