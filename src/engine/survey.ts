import { NotInSnapshot } from '../cluster/store/omissions.js';
import { reloadedBy } from '../cluster/store/reloader.js';
import type { Store } from '../cluster/store/store.js';
import { InputError } from '../core/base/problems.js';
import { Discretion } from '../core/kube/discretion.js';
import { type AnyObject, idOf } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import { policiesOf } from '../core/plan/change.js';
import type { Finding } from '../core/plan/plan.js';
import { createsObject } from '../core/plan/routes.js';
import { compileOwners, type Defines } from '../deliver/owners/find-owner.js';
import type { Site } from '../deliver/owners/site.js';
import type { ClusterTargets } from '../deliver/route.js';
import type { Target } from '../deliver/target.js';
import { discretionOfUndo, type Recoveries } from '../deliver/undo/old-values.js';
import { undoingOf } from '../deliver/undo/undo.js';
import type { History, Memory, Recorded } from '../memory/memory.js';
import { predates, recordsOf } from '../memory/recall.js';
import { compileStandings } from '../memory/standing.js';
import { compileMatch, labelKeysOf, usesNamespaceLabels } from '../policy/define/match.js';
import type { Policy } from '../policy/define/policy.js';
import { type Evaluation, evaluate } from '../policy/evaluate/evaluate.js';
import { matchesOf } from '../policy/settings/settings.js';
import { compileExcuses } from './gates/exceptions.js';
import type { Gated } from './gates/gates.js';
import { groupsOf } from './gates/groups.js';
import { isInScope, type Scope } from './gates/scope.js';
import { compileStages } from './gates/stages.js';
import { progressIn } from './progress.js';

export interface ClusterInput {
  readonly store: Store;
  readonly site: Site;
  readonly policies: readonly Policy[];
  readonly history: History;
  /** `YYYY-MM-DD`, in UTC. */
  readonly today: string;
  readonly defines?: Defines;
  readonly scope?: Scope;
  /** Deleted policies to undo. */
  readonly undo?: readonly string[];
  /** Lets that undo take a database back a version. */
  readonly allowDowngrade?: boolean;
  /** The free text that an undo puts back. */
  readonly recoveries?: Recoveries;
}

/** What the policies want in one cluster, and whose each object is. Nothing is decided yet. */
export interface Survey extends Omit<ClusterInput, 'scope'>, ClusterTargets, Gated {
  readonly findings: readonly Finding[];
  readonly evaluation: Evaluation;
}

export function survey(input: ClusterInput): Survey {
  const { store, site, policies, history, defines = () => false, scope = {}, undo = [] } = input;
  if (matchesOf(site.settings).some(usesNamespaceLabels) && !store.knows('Namespace')) {
    throw new InputError({
      where: `cluster ${store.name}`,
      message: 'the settings use namespaceLabels, but the state has no Namespaces; export them too',
    });
  }
  const ownerOf = compileOwners(store, site, defines);
  const standingOf = compileStandings(store, history, (live) => ownerOf(live).type === 'git');
  const evaluation = evaluate(store, policies, {
    committed: (live) => standingOf(live).committed,
    authorsOf: (live) => policiesOf(standingOf(live).recollection?.memory.fields ?? []),
  });

  const targets = new Map<AnyObject, Target>();
  const about = (live: AnyObject) => {
    const publicTexts = () => store.options.publicTextsOf?.(live) ?? [];
    return {
      live,
      publicTexts,
      discretion: new Discretion(kindOf(live), publicTexts, evaluation.written),
      operated: store.operated.of(live),
      isReloaded: reloadedBy(live, store).length > 0,
    };
  };
  for (const [live, intents] of evaluation.intents) {
    const [standing, owner] = [standingOf(live), ownerOf(live)];
    // An object that complies may still have a patch of ours, or an entry under `sources`.
    const isQuiet =
      !standing.recollection &&
      owner.type !== 'git' &&
      intents.every((intent) => !intent.unplaced && intent.differencesFrom(live).length === 0);
    if (!isQuiet) targets.set(live, { ...about(live), standing, owner, intents });
  }

  const [untouched, gone]: [Recorded[], Recorded[]] = [[], []];
  const isUnjudged = ({ fields }: Memory) => policiesOf(fields).some((policy) => evaluation.blind.includes(policy));
  for (const id of new Set([...history.current.keys(), ...(history.base?.keys() ?? [])])) {
    const [record] = recordsOf(history, id) as [Recorded];
    const live = store.find(record.object);
    if (!live) {
      const isGone = isSurelyAbsent(record, store) && !(createsObject(record) && isUnjudged(record));
      (isGone && isInScope(record, scope) && !scope.stage ? gone : untouched).push(record);
    } else if (predates(live, record)) {
      targets.delete(live);
      untouched.push(record);
    } else if (!evaluation.intents.has(live)) {
      const standing = standingOf(live);
      const isKeptUp = standing.hasManifest && (isUnjudged(record) || isDeselectedByUs(live, record, input));
      targets.set(live, {
        ...about(live),
        standing,
        owner: ownerOf(live),
        intents: [],
        isLapsed: !isKeptUp,
      });
    }
  }
  const stageOf = compileStages(site.settings.stages, store);
  const present = policies.map(({ name }) => name);
  const findings = [...evaluation.findings];
  const all = [...targets.values()].map((target): Target => {
    if (undo.length === 0 && !target.standing.record?.reversals?.some((reversal) => reversal.undo)) return target;
    const { intents, reversals, ...undoing } = undoingOf(target, {
      asked: undo,
      allowDowngrade: input.allowDowngrade,
      present,
      recoveries: input.recoveries,
      isInScope: (policy) =>
        (scope.only?.includes(policy) ?? true) && (scope.stage?.includes(stageOf(target.live) ?? '') ?? true),
    });
    findings.push(...undoing.findings);
    return {
      ...target,
      reversals,
      discretion: discretionOfUndo(target.discretion, reversals),
      intents: [...target.intents, ...intents],
      isLapsed: target.isLapsed && intents.length === 0,
    };
  });
  const ids = new Set(all.filter(({ standing }) => standing.isNew).map(({ live }) => idOf(live)));
  const isAbsent = ({ object }: Recorded) => !ids.has(idOf(object));
  return {
    ...input,
    evaluation,
    ownerOf,
    findings,
    scope,
    targets: all,
    stages: site.settings.stages,
    stageOf,
    progress: progressIn({ ...input, evaluation, targets: all, stageOf, standingOf }),
    excusesOf: compileExcuses(site.settings.exceptions, store, input.today, present),
    groups: groupsOf(all),
    maxWorkloads: site.settings.maxWorkloads,
    nodePools: site.settings.nodePools,
    untouched: untouched.filter(isAbsent),
    gone,
  };
}

/** A policy may select by the very label that it sets, and still wants its correction. */
function isDeselectedByUs(live: AnyObject, { fields }: Memory, { policies, store }: ClusterInput): boolean {
  return policies.some(({ name, match = {} }) => {
    const keys = fields
      .filter(({ path, policies }) => policies.includes(name) && path[1] === 'labels')
      .map(({ path }) => path[2]);
    const mismatch = labelKeysOf(match).some((key) => keys.includes(key)) && compileMatch(match, store)(live);
    return mismatch === 'labels' || mismatch === 'exclude';
  });
}

function isSurelyAbsent({ object }: Memory, store: Store): boolean {
  try {
    return store.knows(kindOf(object), object.namespace) && !store.lookUp(object);
  } catch (error) {
    if (error instanceof NotInSnapshot) return false;
    throw error;
  }
}
