import { Cluster } from '../../cluster/store/cluster.js';
import { canonical } from '../../core/base/json.js';
import { listOf } from '../../core/base/words.js';
import { isSpeltOut } from '../../core/kube/credentials.js';
import { type AnyObject, idOf, isKind, type ObjectRef, refOf } from '../../core/kube/identity.js';
import { kindOf, namesKind } from '../../core/kube/kinds.js';
import { withoutOldText } from '../../core/kube/private-text.js';
import { isWorkload } from '../../core/kube/workloads.js';
import type { Authors, ClusterPlan, PlannedChange } from '../../core/plan/plan.js';
import type { RouteName } from '../../core/plan/routes.js';
import { describeOwner } from '../../deliver/owners/owner.js';
import { matchesCluster } from '../../policy/define/match.js';
import { operatorsReachedBy, subjectKindsOf } from '../../policy/define/needs.js';
import type { Policy } from '../../policy/define/policy.js';
import { compileSelection } from '../../policy/evaluate/selection.js';
import type { Survey } from '../survey.js';
import type { Decision } from './decision.js';

export interface Verdict {
  readonly policy: string;
  readonly verdict:
    | 'corrects'
    | 'complies'
    | 'held'
    | 'waiting'
    | 'excepted'
    | 'reports'
    | 'skips'
    | 'not selected'
    | 'not evaluated';
  readonly why: string;
}

type Ruling = Omit<Verdict, 'policy'>;

export interface Explanation {
  readonly cluster: string;
  readonly object: ObjectRef;
  readonly owner: string;
  readonly route?: RouteName;
  readonly verdicts: readonly Verdict[];
  readonly change?: PlannedChange;
  /** The whole object after the sync, without the free text that no policy has written. */
  readonly corrected: AnyObject;
}

export function explain(live: AnyObject, survey: Survey, plan: ClusterPlan, decision?: Decision): Explanation {
  const delivery = decision?.delivery;
  const isShown = (text: string) =>
    survey.evaluation.written.get(text)?.length === 0 ||
    isSpeltOut([text], survey.store.options.publicTextsOf?.(live) ?? []);
  return {
    cluster: plan.name,
    object: refOf(live),
    owner: describeOwner(survey.ownerOf(live)),
    route: delivery?.route,
    verdicts: survey.policies.map((policy) => ({
      policy: policy.name,
      ...verdictOf(policy, live, survey, plan, decision),
    })),
    change: plan.changes.find(({ object }) => idOf(object) === idOf(live)),
    corrected: canonical(withoutOldText(kindOf(live), [], delivery?.desired ?? live, isShown)),
  };
}

function verdictOf(policy: Policy, live: AnyObject, survey: Survey, plan: ClusterPlan, decision?: Decision): Ruling {
  const isOurs = ({ policies }: Authors) => policies.includes(policy.name);
  const isHere = (entry: { object: ObjectRef }) => idOf(entry.object) === idOf(live);
  const fields = plan.changes.find(isHere)?.fields.filter(isOurs) ?? [];
  for (const verdict of ['held', 'waiting', 'excepted'] as const) {
    const entry = plan[verdict].find((candidate) => isHere(candidate) && isOurs(candidate));
    if (entry) return { verdict, why: entry.message };
  }
  if (fields.length > 0) return { verdict: 'corrects', why: listOf(fields.map(({ path }) => path)) };
  const findings = plan.findings.filter((finding) => isHere(finding) && isOurs(finding));
  if (findings.length > 0) return { verdict: 'reports', why: findings.map(({ message }) => message).join(' ') };

  if (survey.evaluation.intents.get(live)?.some((intent) => intent.policy === policy)) {
    if (decision?.outcomes.some(({ type, intent }) => type === 'replaced' && intent.policy === policy))
      return { verdict: 'skips', why: 'a rollout of its workload replaces the pod' };
    return { verdict: 'complies', why: 'the policy changes nothing in it' };
  }
  if (!matchesCluster(policy.match ?? {}, plan.name))
    return { verdict: 'not selected', why: 'it does not fit match.clusters' };
  const gap = plan.notEvaluated.find(isOurs);
  if (gap && !survey.evaluation.selected.has(policy.name)) return { verdict: 'not evaluated', why: gap.message };
  return throughOperator(policy, live, survey) ?? whyUntouched(policy, live, survey);
}

function throughOperator(policy: Policy, live: AnyObject, { store }: Survey): Ruling | undefined {
  const operated = store.operated.of(live) ?? (isWorkload(live) ? store.operated.parentOf(live) : undefined);
  if (!operated || !operatorsReachedBy(policy).some(({ kind }) => kind === operated.operator.kind)) return undefined;
  return operated.resource === live
    ? { verdict: 'not selected', why: 'neither it nor its workloads fit the match' }
    : { verdict: 'skips', why: `its operator makes it, so the policy goes by ${idOf(operated.resource)}` };
}

function whyUntouched(policy: Policy, live: AnyObject, { store, evaluation }: Survey): Ruling {
  const kinds = subjectKindsOf(policy);
  const selects = (kind: string) => kinds.some((written) => namesKind(written, kind));
  const isReachedByClaim =
    isKind(live, 'PersistentVolume') && !selects('PersistentVolume') && selects('PersistentVolumeClaim');
  const subject = isReachedByClaim ? new Cluster(store).claimOf(live) : live;
  if (!subject) return { verdict: 'not selected', why: 'the policy selects claims, and this volume has none' };
  if (kinds.length === 0) return { verdict: 'not selected', why: 'the policy does not build it' };
  if (!selects(kindOf(subject))) return { verdict: 'not selected', why: `the policy selects ${listOf(kinds)} objects` };

  const about = subject === live ? '' : `its claim ${subject.metadata.name}: `;
  const whyNot = compileSelection(policy, store)(subject);
  if (whyNot) return { verdict: 'not selected', why: about + whyNot };
  const skipped = policy.correct && evaluation.tryOn(policy, subject).skipped;
  return skipped
    ? { verdict: 'skips', why: about + skipped }
    : { verdict: 'complies', why: 'the policy has nothing to say about it' };
}
