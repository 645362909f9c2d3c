import type { State } from '../../cluster/state/state.js';
import { Store } from '../../cluster/store/store.js';
import { groupBy, indexBy, memoized, sumOf, unique, uniqueBy } from '../../core/base/collections.js';
import { someNames } from '../../core/base/words.js';
import { type AnyObject, controllerOf, homeNamespaceOf, idOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { siteOf } from '../../deliver/owners/facts.js';
import { NO_HISTORY } from '../../memory/memory.js';
import type { Remedy } from '../../policy/define/check.js';
import { matchesCluster } from '../../policy/define/match.js';
import type { Policy } from '../../policy/define/policy.js';
import { aftermathOf } from '../../rehearsal/aftermath.js';
import { decisionsOf, updateOf } from '../plan/decision.js';
import { settleWithoutRepository } from '../settle.js';
import { survey } from '../survey.js';
import { DraftPolicy } from './draft-policy.js';
import { type AuditInput, type Inspection, inspect, keyOf, type Reported } from './inspect.js';
import type { Recommendation } from './result.js';

/** Each round tries all policies together. One that still does harm after these is not recommended. */
const ROUNDS = 4;

/** A change to these leaves the same workloads, and changes nothing about where their pods can go. */
const NO_PART_IN_OUTAGES = ['PersistentVolume', 'PodDisruptionBudget'];

export interface Audited extends AuditInput {
  readonly state: State;
  readonly store: Store;
  /** The names that no new policy may have. */
  readonly taken: readonly string[];
  readonly policies: readonly Policy[];
}

/** What one policy does about one object that it selects. */
interface Effect {
  readonly draft: DraftPolicy;
  readonly subject: AnyObject;
  /** The object that it changes, such as the budget of a workload. */
  readonly changed: string;
  readonly isStopped: boolean;
  readonly isCreation: boolean;
  readonly restarts: number;
}

interface Tried {
  readonly effects: readonly Effect[];
  readonly after: Inspection['reported'];
}

export interface Advice {
  readonly recommended: Recommendation[];
  /** The name of the policy that removes a finding. */
  readonly policies: ReadonlyMap<Reported, string>;
}

const keyFor = ({ check, subject, object }: Reported) => keyOf(check.name, subject, object);

/** The policies that remove some of the findings and add none, when they are planned and their restarts rehearsed. */
export function recommend(findings: readonly Reported[], before: Inspection, audited: Audited): Advice {
  const remedied = findings.filter(({ check, isByHand }) => check.remedy && !isByHand);
  const shunned = [
    ...findings.filter(({ isByHand }) => isByHand),
    ...[...before.reported.values()].filter(({ isExcepted }) => isExcepted),
  ];
  let drafts = [...groupBy(remedied, ({ check }) => check.remedy?.name).values()].map((own) => {
    const remedy = own[0].check.remedy as Remedy;
    return new DraftPolicy(freeName(remedy.name, audited.taken), remedy, own);
  });
  for (let round = 1; round <= ROUNDS && drafts.length > 0; round++) {
    const tried = tryOut(
      drafts.flatMap((draft) => draft.compiled() ?? []),
      before,
      audited,
      drafts,
    );
    const harmful = harmfulAmong(tried, before.reported, drafts, shunned);
    // A stopped change has had no part in the result, so leaving it out takes no new round.
    for (const { draft, subject } of [...tried.effects.filter(({ isStopped }) => isStopped), ...(harmful ?? [])])
      draft.spare(subject);
    if (harmful?.length === 0) return adviceOf(drafts, tried);
    const isGivenUp = ({ remedy }: DraftPolicy) => remedy.restarts && (!harmful || round === ROUNDS - 1);
    drafts = drafts.filter((draft) => draft.findings.length > 0 && !isGivenUp(draft));
  }
  return { recommended: [], policies: new Map() };
}

/** Gives each finding that a policy of an earlier `--write` removes that policy as its step, so that it gets no second one. */
export function creditingSaved(findings: readonly Reported[], before: Inspection, audited: Audited): Reported[] {
  const savedFor = ({ check }: Reported) =>
    audited.policies.filter(
      ({ name, violations, match = {} }) =>
        violations.length === 0 &&
        matchesCluster(match, audited.store.name) &&
        [name, name.replace(/-\d+$/, '')].includes(check.remedy?.name ?? ''),
    );
  const leftBy = memoized((policy: Policy) => tryOut([policy], before, audited).after);
  return findings.map((finding) => {
    const policy = finding.isByHand ? undefined : savedFor(finding).find((one) => !leftBy(one).has(keyFor(finding)));
    if (!policy) return finding;
    return { ...finding, isByHand: true, fix: `Your policy ${policy.name} covers it. trueup plan shows the change.` };
  });
}

function freeName(name: string, taken: readonly string[], suffix = 1): string {
  const candidate = suffix === 1 ? name : `${name}-${suffix}`;
  return taken.includes(candidate) ? freeName(name, taken, suffix + 1) : candidate;
}

/** Plans the policies without a repository, and inspects the cluster as they would leave it. */
function tryOut(
  tried: readonly Policy[],
  before: Inspection,
  audited: Audited,
  drafts: readonly DraftPolicy[] = [],
): Tried {
  const { state, store, settings, today } = audited;
  const { operators } = store.options;
  const policies = tried.map((policy) => ({ ...policy, operators }));
  // Stages and waves only put changes off.
  const atOnce = { ...settings, stages: [], maxWorkloads: undefined };
  const site = siteOf(store.name, state, atOnce, `manifests/${store.name}`);
  const surveyed = survey({ store, site, policies, history: NO_HISTORY, today });
  const decisions = decisionsOf(surveyed, settleWithoutRepository(surveyed));
  const updates = decisions.flatMap(updateOf);
  const aftermath = aftermathOf(state, store, { pools: settings.nodePools, updates });
  const effects = decisions.flatMap(({ target, delivery, stop, isStopped }) => {
    const changed = idOf(target.live);
    const authors = new Set(delivery?.changes.flatMap((change) => change.policies));
    return target.intents.flatMap((intent) => {
      const draft = drafts.find(({ name }) => name === intent.policy.name);
      // A new object, such as a budget, is made for the workload that the policy selects.
      const subject = (intent.isCreation && intent.standsFor?.[0]) || intent.subject;
      const effect = {
        subject,
        changed,
        isCreation: Boolean(intent.isCreation),
        isStopped: Boolean(stop) || isStopped(intent),
      };
      const restarts = draft?.remedy.restarts ? (aftermath.restarts.get(changed) ?? 0) : 0;
      return draft && (effect.isStopped || authors.has(draft.name)) ? { ...effect, draft, restarts } : [];
    });
  });
  const unmoved = updates.every(({ after }) => NO_PART_IN_OUTAGES.includes(kindOf(after)))
    ? before.inspected
    : undefined;
  return { effects, after: inspect(new Store(store.name, aftermath.state, store.options), audited, unmoved).reported };
}

/** The changes to do without, such as those on `shunned` findings. Undefined if there is a new finding that no change nearby explains. */
function harmfulAmong(
  { effects, after }: Tried,
  before: Inspection['reported'],
  drafts: readonly DraftPolicy[],
  shunned: readonly Reported[],
) {
  const made = effects.filter(({ isStopped }) => !isStopped);
  const byObject = indexBy(made, ({ subject, changed }) => new Set([idOf(subject), changed]));
  const effectsOn = ({ subject, object }: Reported) =>
    [subject, object].flatMap((one) => byObject.get(idOf(one)) ?? []);
  const restarting = groupBy(
    made.filter(({ restarts }) => restarts > 0),
    ({ subject }) => homeNamespaceOf(subject),
  );
  const blamed = [...after]
    .filter(([key, { isExcepted }]) => !before.has(key) && !isExcepted)
    .map(([, added]) => [effectsOn(added), restarting.get(homeNamespaceOf(added.subject))].find((all) => all?.length));
  if (blamed.includes(undefined)) return undefined;

  const ownEffectsOn = (finding: Reported) =>
    effectsOn(finding).filter(({ draft }) => draft.remedy.name === finding.check.remedy?.name);
  const unwanted = shunned.flatMap(ownEffectsOn);
  const removed = drafts.flatMap(({ findings }) => findings).filter((finding) => !after.has(keyFor(finding)));
  const useful = new Set(removed.flatMap(ownEffectsOn));
  // What else a policy selects may comply too, unless that costs a restart or a new object, or the object is to go with its pod.
  const needless = made.filter(
    (effect) =>
      !useful.has(effect) && (effect.restarts > 0 || effect.isCreation || controllerOf(effect.subject)?.kind === 'Pod'),
  );
  return [...(blamed as Effect[][]).flat(), ...unwanted, ...needless];
}

function adviceOf(drafts: readonly DraftPolicy[], { effects, after }: Tried): Advice {
  const policies = new Map<Reported, string>();
  const recommended = drafts.flatMap((draft) => {
    const own = effects.filter((effect) => effect.draft === draft && !effect.isStopped);
    const removed = own.length > 0 ? draft.findings.filter((finding) => !after.has(keyFor(finding))) : [];
    for (const finding of removed) policies.set(finding, draft.name);
    const fixes = uniqueBy(removed, ({ check, object }) => keyOf(check.name, object)).length;
    const restarts = sumOf(own, (effect) => effect.restarts);
    const warning = warningOf(removed);
    return fixes > 0
      ? { policy: draft.written(), why: draft.remedy.why, fixes, restarts, ...(warning && { warning }) }
      : [];
  });
  return { recommended, policies };
}

function warningOf(removed: readonly Reported[]): string | undefined {
  const down = removed.filter(({ downtime }) => downtime);
  if (down.length === 0) return undefined;
  const names = unique(down.map(({ subject }) => idOf(subject)));
  const databases = `the ${names.length > 1 ? 'databases' : 'database'} ${someNames(names, 3)}`;
  return down[0]?.downtime === 'restart'
    ? `The restart takes ${databases} down, since no other replica serves meanwhile.`
    : `It lets a drain take ${databases} down, since no other replica serves meanwhile.`;
}
