import { sortBy } from '../base/collections.js';
import { InputError } from '../base/problems.js';
import type { Store } from '../cluster/store.js';
import { guardsData } from '../kube/destructive.js';
import { type AnyObject, idOf, isKind, refOf } from '../kube/identity.js';
import { kindOf } from '../kube/kinds.js';
import type { History, Memory, Recorded } from '../memory/memory.js';
import { predates, recordsOf } from '../memory/recall.js';
import { Evaluation } from '../plan/evaluation.js';
import { compileExceptions } from '../plan/exceptions.js';
import { policiesOf } from '../plan/merge.js';
import type { Hold, Wave } from '../plan/plan.js';
import type { Proposal } from '../plan/proposal.js';
import { isOutdated, isReplacedByRollout, restartsOf, workloadIdOf } from '../plan/rollout.js';
import { compileMatch, labelKeysOf, usesNamespaceLabels } from '../policy/match.js';
import type { Policy } from '../policy/policy.js';
import { APPLICATION } from '../routes/apps.js';
import type { OutputPlace } from '../routes/delivery.js';
import { Router } from '../routes/router.js';
import type { Repository } from '../routes/source/repository.js';
import { type ClusterSettings, matchesOf } from '../settings/settings.js';
import { Decider } from './decider.js';
import { type Decision, Verdicts } from './decision.js';
import { Situations } from './situations.js';
import { hasRolled, planWave, restartsAnew } from './waves.js';

export interface ClusterInput {
  readonly store: Store;
  readonly policies: readonly Policy[];
  readonly settings: ClusterSettings;
  readonly history: History;
  readonly repository: Repository;
  readonly output: OutputPlace;
  /** `YYYY-MM-DD`, in UTC. */
  readonly today: string;
  /** By the id of the object. */
  readonly vetoes?: ReadonlyMap<string, readonly Hold[]>;
}

/** Decides about every object of one cluster that a policy selects or that was written to before. */
export class ClusterPlanner {
  readonly router: Router;
  readonly evaluation: Evaluation;
  readonly decider: Decider;
  readonly decisions = new Map<string, Decision>();
  /** Records of objects that the state cannot speak for. They stay as they are, and so do their files. */
  readonly untouched: Recorded[] = [];
  /** The ids of pods that a rollout replaces anyway. */
  readonly replacedPods = new Set<string>();
  wave?: Wave;
  private readonly situations: Situations;

  constructor(readonly input: ClusterInput) {
    const { store, policies, settings, history, repository, output, today } = input;
    if (matchesOf(settings).some(usesNamespaceLabels) && !store.knows('Namespace')) {
      throw new InputError({
        where: `cluster ${store.name}`,
        message: 'the settings use namespaceLabels, but the state has no Namespaces; export them too',
      });
    }
    this.router = new Router(store, settings, repository, output);
    this.situations = new Situations(history, this.router);
    this.evaluation = new Evaluation(store, policies, this.situations);
    this.decider = new Decider(this.situations, this.router, {
      exceptionFor: compileExceptions(settings.exceptions, store, today),
      holdFor: (proposal, target) => this.holdFor(proposal, target),
    });

    const targets = new Map(this.evaluation.proposals);
    for (const id of new Set([...history.current.keys(), ...(history.base?.keys() ?? [])])) this.revisit(id, targets);
    this.decideAll(targets);
    this.evaluation.failures.throwIfAny();
  }

  private decideAll(targets: ReadonlyMap<AnyObject, readonly Proposal[]>): void {
    const stages: AnyObject[][] = [[], [], []];
    for (const [live, proposals] of targets) {
      const isDependent = proposals.some(({ subject }) => subject !== live);
      stages[isKind(live, 'Pod') && workloadIdOf(live) ? 2 : Number(isDependent)]?.push(live);
    }
    const [selected = [], edited = [], pods = []] = stages;
    for (const live of [...selected, ...edited]) this.keep(this.decider.decide(live, targets.get(live) ?? []));
    this.limitRestarts(targets);
    for (const pod of pods) {
      if (this.isReplaced(pod)) this.replacedPods.add(idOf(pod));
      this.keep(this.decider.decide(pod, this.replacedPods.has(idOf(pod)) ? [] : (targets.get(pod) ?? [])));
    }
  }

  private keep(decision: Decision | undefined): void {
    if (decision) this.decisions.set(idOf(decision.live), decision);
  }

  /** Settles what becomes of a record, unless a policy is about its object. */
  private revisit(id: string, targets: Map<AnyObject, Proposal[]>): void {
    const { store, history } = this.input;
    const [record] = recordsOf(history, id);
    if (!record) return;
    const live = store.find(record.object);
    if (!live) {
      const isUnknown = !store.knows(kindOf(record.object), record.object.namespace);
      if (isUnknown || (record.route === 'create' && this.isUnjudged(record))) this.untouched.push(record);
    } else if (predates(live, record) || this.hasUnknownOwner(live, record)) {
      targets.delete(live);
      this.untouched.push(record);
    } else if (!targets.has(live)) {
      const situation = this.situations.of(live);
      // Without its patch a volume would go back to the Delete in its source.
      const protectsData = record.route === 'patch' && record.fields.some(({ path }) => guardsData(path));
      if (situation.hasFile && (protectsData || this.isUnjudged(record) || this.isDeselectedByUs(live, record)))
        targets.set(live, []);
      else this.keep(new Verdicts(live, situation).decision());
    }
  }

  private isUnjudged({ fields }: Memory): boolean {
    return policiesOf(fields).some((policy) => this.evaluation.blind.includes(policy));
  }

  /** Where Argo CD tracks by label, only its Applications tell that it deploys an object. */
  private hasUnknownOwner(live: AnyObject, record: Recorded): boolean {
    const isPatched = record.route === 'patch' && record.text() !== undefined;
    return isPatched && !this.input.store.knows(APPLICATION) && this.router.ownerOf(live).type !== 'git';
  }

  /** A policy may select by the very label that it sets, and still wants its correction. */
  private isDeselectedByUs(live: AnyObject, { fields }: Memory): boolean {
    return this.input.policies.some(({ name, match = {} }) => {
      const keys = fields
        .filter(({ path, policies }) => policies.includes(name) && path[1] === 'labels')
        .map(({ path }) => path[2]);
      const mismatch =
        labelKeysOf(match).some((key) => keys.includes(key)) && compileMatch(match, this.input.store)(live);
      return mismatch === 'labels' || mismatch === 'exclude';
    });
  }

  private holdFor({ policy, subject }: Proposal, target: AnyObject): Hold | undefined {
    const veto = this.input.vetoes?.get(idOf(target))?.find(({ policies }) => policies?.includes(policy.name));
    if (veto || subject === target) return veto;
    const { held = [], waiting = [], delivery } = this.decisions.get(idOf(subject)) ?? {};
    const isUnlisted = delivery?.step && policiesOf(delivery.changes).includes(policy.name);
    if (!isUnlisted && ![...held, ...waiting].some((entry) => entry.policy.split(', ').includes(policy.name)))
      return undefined;
    return {
      reason: 'depends-on-held',
      message: `It goes together with the change to ${idOf(subject)}, which cannot take effect yet. Deliver that first.`,
    };
  }

  private limitRestarts(targets: ReadonlyMap<AnyObject, readonly Proposal[]>): void {
    const { settings, store } = this.input;
    if (settings.maxWorkloads === undefined) return;
    const ordered = sortBy(
      this.decisions.values(),
      ({ live }) => `${live.metadata.namespace} ${live.metadata.name} ${live.kind}`,
    );
    const { wave, waits } = planWave(ordered, settings.maxWorkloads, store);
    this.wave = wave;
    for (const [decision, wait] of waits) {
      const { live, situation } = decision;
      if (!decision.delivery) {
        const entry = {
          object: refOf(live),
          policy: policiesOf(situation.record?.fields ?? []).join(', '),
          fields: [],
        };
        this.keep({
          ...decision,
          keepsPatch: true,
          waiting: [{ ...entry, message: `Its patch is to leave. ${wait.message}` }],
        });
        continue;
      }
      const rest = this.decider.decide(live, targets.get(live) ?? [], wait);
      // A file that returns brings its old fields, which may restart pods by themselves.
      this.keep(rest && restartsAnew(rest) ? { ...rest, delivery: undefined } : rest);
    }
  }

  private isReplaced(pod: AnyObject): boolean {
    const { live, delivery, situation } = this.decisions.get(workloadIdOf(pod) ?? '') ?? {};
    if (!live || !delivery || delivery.step || !isReplacedByRollout(pod, delivery.final)) return false;
    return (
      restartsOf(live, delivery.final) > 0 ||
      (hasRolled(live, situation?.recollection?.memory) && isOutdated(pod, live))
    );
  }
}
