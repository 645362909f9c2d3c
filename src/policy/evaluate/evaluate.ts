import { scopeOf } from '../../cluster/state/state.js';
import { Cluster } from '../../cluster/store/cluster.js';
import type { Store } from '../../cluster/store/store.js';
import { addToGroup, getOrCreate, memoized, sortBy } from '../../core/base/collections.js';
import { applyDifferences } from '../../core/kube/diff.js';
import type { WrittenTexts } from '../../core/kube/discretion.js';
import { formatPath } from '../../core/kube/field-path.js';
import { type AnyObject, idOf, refOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { isWorkload } from '../../core/kube/workloads.js';
import { byPolicies, type Finding, type Gap, isHold } from '../../core/plan/plan.js';
import { createsObject } from '../../core/plan/routes.js';
import { fromAnnotations } from '../../memory/annotations.js';
import { matchesCluster } from '../define/match.js';
import { needsOf, operatorsReachedBy, subjectNeedsOf } from '../define/needs.js';
import type { Policy } from '../define/policy.js';
import { creationVisit, placeholderFor } from './creation.js';
import { type Intent, type Rerun, VisitIntent } from './intent.js';
import { Lookout } from './lookout.js';
import { mergeIntents } from './merge.js';
import { selectOperated, unseenOperatorsOf } from './operator-selection.js';
import { OperatorVisit } from './operator-visit.js';
import { PolicyFailures } from './policy-failures.js';
import { compileSelection, coverageOf, selectionOf } from './selection.js';
import {
  CorrectionVisit,
  type Creation,
  refusePromise,
  reporterFor,
  type VersionOf,
  type Visit,
  type VisitResult,
} from './visit.js';

export interface Background {
  /** The version of an object that policies start from. */
  readonly committed: VersionOf;
  /** The policies that have written to an object before. */
  authorsOf(live: AnyObject): readonly string[];
  isInGit(live: AnyObject): boolean;
}

export type Evaluation = Omit<Evaluator, 'runAll'>;

/** Runs policies on one cluster, and collects what they want and report. It decides nothing. */
export function evaluate(store: Store, policies: readonly Policy[], background: Background): Evaluation {
  return new Evaluator(store, background).runAll(policies);
}

class Evaluator {
  /** Every object that a policy is about, compliant ones too. */
  readonly intents = new Map<AnyObject, Intent[]>();
  findings: Finding[] = [];
  notEvaluated: Gap[] = [];
  partlyEvaluated: Gap[] = [];
  /** The policies that could not see all of their objects, because the state lacks something. */
  readonly blind: string[] = [];
  /** For each policy that ran, the number of objects that it selected and did not skip. */
  readonly selected = new Map<string, number>();
  /** The policies whose match fits at least one object, even if they then skip that object. */
  readonly matched = new Set<string>();
  readonly failures = new PolicyFailures();
  readonly written: WrittenTexts = new Map();
  private readonly created = new Map<string, AnyObject>();
  private readonly lookoutOf = memoized((_: Policy) => new Lookout(this.store, this.written));

  constructor(
    private readonly store: Store,
    private readonly background: Background,
  ) {}

  runAll(policies: readonly Policy[]): this {
    const runnable = sortBy(policies, ({ name }) => name).filter((policy) => this.admit(policy));
    for (const policy of runnable) this.whollyOrNot(policy, () => this.run(policy));
    this.failures.throwIfAny();
    for (const policy of runnable)
      if (policy.check && this.selected.has(policy.name)) this.whollyOrNot(policy, () => this.check(policy));
    this.failures.throwIfAny();
    return this;
  }

  /** Runs a policy on one object for `trueup explain`, without adding to the evaluation's intents or findings. */
  tryOn(policy: Policy, subject: AnyObject): VisitResult {
    return new CorrectionVisit(policy, subject, this.clusterFor(policy), this.lookoutOf(policy)).run(
      this.background.committed,
    );
  }

  /** Runs a step of a policy. If the snapshot lacks anything that it needs, all the policy's results are dropped. */
  private whollyOrNot(policy: Policy, step: () => void): void {
    const gap = this.lookoutOf(policy).gapIn(step);
    if (!gap) return;
    const { name } = policy;
    const isOthers = ({ policies }: Gap) => !policies.includes(name);
    for (const [live, intents] of this.intents) {
      const others = intents.filter((intent) => intent.policy !== policy);
      if (others.length > 0) this.intents.set(live, others);
      else this.intents.delete(live);
    }
    this.findings = this.findings.filter(isOthers);
    this.partlyEvaluated = this.partlyEvaluated.filter(isOthers);
    this.notEvaluated = [...this.notEvaluated.filter(isOthers), gapOf(policy, gap.message)];
    this.failures.forget(policy);
    this.selected.delete(name);
    this.blind.push(name);
  }

  private admit(policy: Policy): boolean {
    if (!matchesCluster(policy.match ?? {}, this.store.name)) return false;
    const { canRun, missing, unseen } = coverageOf(policy, this.store);
    const unseenOperators = canRun ? unseenOperatorsOf(policy, this.store) : undefined;
    if (unseenOperators) this.notEvaluated.push(gapOf(policy, unseenOperators));
    if (missing) this.notEvaluated.push(gapOf(policy, missing));
    if (unseen) this.partlyEvaluated.push(gapOf(policy, unseen));
    if (canRun) this.selected.set(policy.name, 0);
    if (missing ?? unseenOperators) this.blind.push(policy.name);
    return canRun;
  }

  private clusterFor(policy: Policy, onRead?: (object: AnyObject) => void): Cluster {
    // Kinds that were read only in part, such as pods without a controller, cannot be looked up: some would be missing.
    const needs = needsOf(policy).filter(({ onlyUncontrolled }) => !onlyUncontrolled);

    const lookout = this.lookoutOf(policy);
    return new Cluster(this.store, {
      present(lookup) {
        lookout.ask((omissions) => omissions.onLookup(lookup));
        for (const object of lookup.found) onRead?.(object);
        return lookup.found.map((object) => lookout.viewOf(object));
      },
      isInGit: this.background.isInGit,
      scopeOf: memoized((kind: string) => scopeOf(needs, kind)),
    });
  }

  private subjectsOf(policy: Policy): AnyObject[] {
    const whyNot = compileSelection(policy, this.store);
    const subjects = this.failures.attempt(policy, undefined, () =>
      subjectNeedsOf(policy).flatMap(({ kind }) => {
        const resolved = this.store.resolveOne(kind);
        const found = this.store.filter(resolved, (object) => whyNot(object) === undefined);
        this.lookoutOf(policy).ask((omissions) =>
          omissions.onSelection(resolved, selectionOf(policy, resolved), found),
        );
        return found;
      }),
    );
    return subjects ?? [];
  }

  private countOne({ name }: Policy): void {
    this.selected.set(name, (this.selected.get(name) ?? 0) + 1);
  }

  /** Runs a policy's `create` and `correct`, and collects their intents. */
  private run(policy: Policy): void {
    const revisited = new Set<AnyObject>();
    const cluster = this.clusterFor(policy, (object) => {
      if (this.background.authorsOf(object).includes(policy.name)) revisited.add(object);
    });
    const [{ store, failures }, lookout] = [this, this.lookoutOf(policy)];
    const reporter = reporterFor(policy, lookout, this.findings);
    // A policy with `create` counts as having matched, even if it builds no object.
    if (policy.create) this.matched.add(policy.name);
    failures.attempt(policy, undefined, () => {
      for (const object of refusePromise(lookout.visit(() => policy.create?.(cluster, reporter))) ?? [])
        this.create(policy, { object }, cluster);
    });
    // A workload that an operator makes is corrected in the operator's resource, and not directly.
    const reached = operatorsReachedBy(policy).map(({ kind }) => kind);
    const isDirect = (subject: AnyObject) =>
      !isWorkload(subject) || !reached.includes(store.operated.parentOf(subject)?.operator.kind ?? '');
    const visits = [
      ...(policy.correct ? this.subjectsOf(policy) : [])
        .filter(isDirect)
        .map((subject) => new CorrectionVisit(policy, subject, cluster, lookout)),
      ...selectOperated(policy, lookout).map(
        ({ operated, parts }) => new OperatorVisit(policy, operated, parts, cluster, lookout),
      ),
    ];
    for (const visit of visits) failures.attempt(policy, visit.subject, () => this.collect(visit, cluster));
    // A policy may edit an object only while it is wrong. An empty intent keeps what the policy wrote there before.
    for (const object of revisited) {
      const intents = getOrCreate(this.intents, object, () => []);
      if (intents.at(-1)?.policy === policy) continue;
      intents.push({ policy, subject: object, notes: [], differencesFrom: () => [] });
    }
  }

  private create(policy: Policy, creation: Creation, cluster: Cluster, cause?: Visit): void {
    const built = creation.object;
    const placeholder = placeholderFor(built);
    const [kind, { name, namespace }] = [kindOf(built), built.metadata];
    if (!scopeOf(needsOf(policy), kind)) throw new Error(`it builds ${idOf(built)}; add '${kind}' to its reads`);
    if (!this.store.knows(kind, namespace)) {
      this.notEvaluated.push(gapOf(policy, `the state does not say whether ${idOf(built)} exists`));
      return;
    }
    const live = cluster.get(kind, name, namespace) && this.store.find(refOf(built));
    if (live && !createsObject(fromAnnotations(live))) {
      this.countOne(policy);
      const reporter = reporterFor(policy, this.lookoutOf(policy), this.findings);
      reporter.report('It exists, and trueup did not create it, so it is left alone.', live);
      return;
    }
    const subject = live ?? getOrCreate(this.created, idOf(built), () => placeholder);
    this.collect(creationVisit(policy, creation, subject, cause), cluster);
  }

  private collect(visit: Visit, cluster: Cluster): void {
    const { committed } = this.background;
    const lookout = this.lookoutOf(visit.policy);
    const { edits, findings, creations = [], skipped } = visit.run(committed);
    for (const finding of findings) this.findings.push(finding);
    this.matched.add(visit.policy.name);
    if (skipped === undefined) this.countOne(visit.policy);

    const results = new Map<AnyObject, AnyObject>();
    for (const [live, { base, draft, notes, hold, unplaced }] of edits) {
      const differences = lookout.differencesOf(base, draft);
      const isPassedOver =
        skipped !== undefined &&
        differences.length === 0 &&
        !this.background.authorsOf(live).includes(visit.policy.name);
      if (live.metadata.deletionTimestamp || isPassedOver) continue;
      if (differences.length > 0) results.set(live, applyDifferences(base, differences));
      const intent = new VisitIntent(visit, live, { base, differences, notes, hold, unplaced }, this.rerun);
      addToGroup(this.intents, live, intent);
    }
    for (const creation of creations) this.create(visit.policy, creation, cluster, visit);
    if (results.size > 0) checkSettles(visit, (live) => results.get(live) ?? committed(live), lookout);
  }

  private readonly rerun: Rerun = (visit, live, version) => {
    const versions: VersionOf = (object) => (object === live ? version : this.background.committed(object));
    const lookout = this.lookoutOf(visit.policy);
    let run: ReturnType<Rerun>;
    const gap = lookout.gapIn(() => {
      const { edits, findings = [] } = this.failures.attempt(visit.policy, live, () => visit.run(versions)) ?? {};
      const edit = edits?.get(live);
      const differences = edit ? lookout.differencesOf(edit.base, edit.draft) : [];
      const reports = differences.length === 0 ? findings : [];
      const first = reports.length > 0 ? visit.run(this.background.committed).findings : [];
      const isNew = ({ message }: Finding) => !first.some((known) => known.message === message);
      run = { differences, hold: edit?.hold, report: reports.find(isNew)?.message };
    });
    return gap ? undefined : run;
  };

  private check(policy: Policy): void {
    const cluster = this.clusterFor(policy);
    const lookout = this.lookoutOf(policy);
    const corrected = <T extends AnyObject>(given: T): T => {
      const version = lookout.plain(given);
      const live = this.store.find(refOf(version));
      const changes = mergeIntents((live && this.intents.get(live)) ?? [], version);
      return lookout.viewOf(isHold(changes) ? version : applyDifferences(version, changes));
    };
    for (const subject of this.subjectsOf(policy)) {
      this.countOne(policy);
      const context = { ...reporterFor(policy, lookout, this.findings, subject), corrected };
      this.failures.attempt(policy, subject, () =>
        refusePromise(lookout.visit(() => policy.check?.(lookout.viewOf(subject), cluster, context))),
      );
    }
  }
}

function gapOf({ name }: Policy, message: string): Gap {
  return { ...byPolicies([name]), message };
}

/** Runs a visit again on its own results. A policy that changes those too would give a new change on every run. */
function checkSettles(visit: Visit, results: VersionOf, lookout: Lookout): void {
  for (const { base, draft } of visit.run(results).edits.values()) {
    const [again] = lookout.differencesOf(base, draft);
    if (again) throw new Error(`it never settles: run on its own result, it changes ${formatPath(again.path)} again`);
  }
}
