import type { Operated } from '../cluster/store/operated.js';
import type { Difference } from '../core/kube/diff.js';
import type { Discretion } from '../core/kube/discretion.js';
import { getField } from '../core/kube/field-path.js';
import type { PublicTexts } from '../core/kube/redact.js';
import type { Versions } from '../core/plan/versions.js';
import type { Reversal } from '../memory/memory.js';
import { isAsBefore } from '../memory/old-text.js';
import type { Standing } from '../memory/standing.js';
import type { Intent } from '../policy/evaluate/intent.js';
import type { SourceEntry } from '../policy/settings/settings.js';
import type { Owner } from './owners/owner.js';

/** An object that a policy is about, or that was written to before. */
export interface Target extends Pick<Versions, 'live'> {
  readonly standing: Standing;
  readonly owner: Owner;
  readonly intents: readonly Intent[];
  readonly publicTexts: PublicTexts;
  readonly discretion: Discretion;
  /** Set if the object is the custom resource of an operator that trueup has a description of. */
  readonly operated?: Operated;
  /** The object is a ConfigMap whose change makes Stakater Reloader restart a workload. */
  readonly isReloaded?: boolean;
  /** No policy selects the object any more, so its manifest can leave the output. */
  readonly isLapsed?: boolean;
  /** The record's reversals, each marked with how far its undo has got. Set only if an undo is or was asked for. */
  readonly reversals?: readonly Reversal[];
}

/** The recorded edits of an app's files that the live object does not show yet. */
export function unsyncedOf({ live, standing }: Target): Difference[] {
  return (standing.record?.fields ?? [])
    .filter((field) => isAsBefore(getField(live, field.path), field))
    .map(({ path, was, value }) => ({ path, from: was?.value, to: value }));
}

/** Whether an Argo CD or Flux app deploys the object. Only an edit of that app's files can then correct it. */
export function isInGit({ owner }: Target): boolean {
  return owner.type === 'git';
}

/** The entry under `sources` in trueup.yaml that says where the object's files are. */
export function sourceEntryOf({ owner }: Target): SourceEntry | undefined {
  return owner.type === 'git' ? owner.entry : undefined;
}
