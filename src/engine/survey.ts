import { InputError } from '../core/base/problems.js';
import type { AnyObject } from '../core/kube/identity.js';
import type { Finding } from '../core/plan/plan.js';
import { compileOwners } from '../deliver/owners/find-owner.js';
import type { ClusterTargets } from '../deliver/route.js';
import { withUndo } from '../deliver/undo/undo.js';
import { compileStandings, pastAuthorsOf } from '../memory/standing.js';
import { usesNamespaceLabels } from '../policy/define/match.js';
import { type Evaluation, evaluate } from '../policy/evaluate/evaluate.js';
import { matchesOf } from '../policy/settings/settings.js';
import { compileExcuses } from './gates/exceptions.js';
import type { Gated } from './gates/gates.js';
import { groupsOf } from './gates/groups.js';
import { compileStages } from './gates/stages.js';
import { progressIn } from './progress.js';
import type { ClusterInput } from './targets.js';
import { findTargets } from './targets.js';

/** What the policies want in one cluster, and who owns each object. Nothing is decided yet. */
export interface Survey extends Omit<ClusterInput, 'scope'>, ClusterTargets, Gated {
  readonly findings: readonly Finding[];
  readonly evaluation: Evaluation;
}

export function survey(input: ClusterInput): Survey {
  const { store, site, policies, history, defines = () => false, scope = {}, undo = [] } = input;
  const { stages, exceptions, maxWorkloads, nodePools } = site.settings;
  if (matchesOf(site.settings).some(usesNamespaceLabels) && !store.knows('Namespace')) {
    throw new InputError({
      where: `cluster ${store.name}`,
      message: 'the settings use namespaceLabels, but the state has no Namespaces; export them too',
    });
  }
  const ownerOf = compileOwners(store, site, defines);
  const isInGit = (live: AnyObject) => ownerOf(live).type === 'git';
  const standingOf = compileStandings(store, history, isInGit);
  const evaluation =
    input.evaluation ??
    evaluate(store, policies, {
      committed: (live) => standingOf(live).committed,
      isInGit,
      authorsOf: (live) => pastAuthorsOf(standingOf(live)),
    });
  const evaluated = { ...input, scope, evaluation, ownerOf, standingOf };
  const found = findTargets(evaluated);

  const stageOf = compileStages(stages, store);
  const present = policies.map(({ name }) => name);
  const findings = [...evaluation.findings];
  const targets = found.targets.map((target) => {
    if (undo.length === 0 && !target.standing.record?.reversals?.some((reversal) => reversal.undo)) return target;
    const undoing = withUndo(target, {
      asked: undo,
      allowDowngrade: input.allowDowngrade,
      present,
      recoveries: input.recoveries,
      isInScope: (policy) =>
        (scope.only?.includes(policy) ?? true) && (scope.stage?.includes(stageOf(target.live) ?? '') ?? true),
    });
    findings.push(...undoing.findings);
    return undoing.target;
  });

  const staged = { ...evaluated, ...found, targets, stages, stageOf };
  return {
    ...staged,
    findings,
    progress: progressIn(staged),
    excusesOf: compileExcuses(exceptions, store, input.today, present),
    groups: groupsOf(targets),
    maxWorkloads,
    nodePools,
  };
}
