import type { Cluster } from '../../cluster/store/cluster.js';
import { getOrCreate } from '../../core/base/collections.js';
import { isObject } from '../../core/base/json.js';
import type { Difference } from '../../core/kube/diff.js';
import { type AnyObject, idOf, refOf } from '../../core/kube/identity.js';
import type { KubeObject } from '../../core/kube/types.js';
import type { Finding } from '../../core/plan/plan.js';
import { findingOn } from '../../core/plan/plan.js';
import type { CorrectionContext, Policy, Reporter } from '../define/policy.js';
import type { Lookout } from './lookout.js';

/** Gives the version of a live object that a draft is to start from. */
export type VersionOf = (live: AnyObject) => AnyObject;

export interface Draft {
  readonly base: AnyObject;
  readonly draft: KubeObject;
  readonly notes: string[];
  hold?: string;
  /** For an operator's resource: the changes to its pods, if it has no field for some of them. */
  readonly unplaced?: readonly Difference[];
}

export interface Creation {
  readonly object: KubeObject;
  readonly hold?: string;
}

export interface VisitResult {
  /** The drafts, by the live object that each is of. */
  readonly edits: ReadonlyMap<AnyObject, Draft>;
  readonly findings: readonly Finding[];
  readonly creations?: readonly Creation[];
  readonly skipped?: string;
  /** The findings that came from `context.lacks`. They are in `findings` too. */
  readonly lacking?: readonly Finding[];
}

/** One run of a policy on one object that it selects. It can be repeated on other versions of what it edits. */
export interface Visit {
  readonly policy: Policy;
  /**
   * The object that the policy selected, which need not be the one to change: a claim, say, for its volume. Intents
   * with the same policy and subject are delivered together.
   */
  readonly subject: AnyObject;
  /** Other objects behind this visit, such as an operator's pods. An exception for any of them covers the visit. */
  readonly standsFor?: readonly AnyObject[];
  /** The policy builds the whole object, and does not just edit it. */
  readonly isCreation?: boolean;
  run(versions: VersionOf): VisitResult;
}

export function reporterFor(policy: Policy, lookout: Lookout, findings: Finding[], subject?: AnyObject): Reporter {
  return {
    report(message, about = subject) {
      if (!about) throw new Error('report needs the object that the message is about');
      findings.push(findingOn(about, [policy.name], lookout.said(message)));
    },
  };
}

export function refusePromise<T>(result: T): T {
  if (!(result instanceof Promise)) return result;
  result.catch(() => {});
  throw new Error('it is async; a policy has to finish at once, from the state alone');
}

export class CorrectionVisit implements Visit {
  constructor(
    readonly policy: Policy,
    readonly subject: AnyObject,
    private readonly cluster: Cluster,

    private readonly lookout: Lookout,
  ) {}

  run(versions: VersionOf): VisitResult {
    const edits = new Map<AnyObject, Draft>();
    const findings: Finding[] = [];
    const lacking: Finding[] = [];
    const creations: Creation[] = [];
    const { lookout } = this;
    let skipped: string | undefined;

    const open = (live: AnyObject) =>
      getOrCreate(edits, live, () => {
        const base = versions(live);
        return { base, draft: lookout.draftOf(base) as KubeObject, notes: [] };
      });
    const own = open(this.subject);
    const editOf = (object: AnyObject = own.draft) => (object === own.draft ? own : open(this.find(object)));
    const context: CorrectionContext = {
      report: reporterFor(this.policy, lookout, findings, this.subject).report,
      lacks: (message) => reporterFor(this.policy, lookout, lacking, this.subject).report(message),
      edit: (object) => editOf(object as AnyObject).draft as never,
      create: (object, hold) => void creations.push({ object, hold: hold && lookout.said(hold) }),
      note: (message, object) => void editOf(object).notes.push(lookout.said(message)),
      hold(message, object) {
        editOf(object).hold = lookout.said(message);
      },
      skip(reason) {
        skipped = lookout.said(reason);
      },
    };

    const result: unknown = refusePromise(lookout.visit(() => this.policy.correct?.(own.draft, this.cluster, context)));
    if (result !== own.draft && isObject(result) && result.kind === own.draft.kind) {
      throw new Error('it returns a new object, which would be ignored; edit the draft in place');
    }
    return { edits, findings: [...findings, ...lacking], creations, skipped, lacking };
  }

  private find(object: AnyObject): AnyObject {
    const { store } = this.lookout;
    this.lookout.ask(() => store.lookUp(refOf(object)));
    const live = store.find(refOf(object));
    if (!live) throw new Error(`it edits ${idOf(object)}, which is not in the state; use ensure to create objects`);
    return live;
  }
}
