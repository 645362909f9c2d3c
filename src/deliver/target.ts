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
import type { Owner } from './owners/owner.js';

/** An object that a policy is about, or that was written to before. */
export interface Target extends Pick<Versions, 'live'> {
  readonly standing: Standing;
  readonly owner: Owner;
  readonly intents: readonly Intent[];
  readonly publicTexts: PublicTexts;
  readonly discretion: Discretion;
  /** If it is the resource of a described operator. */
  readonly operated?: Operated;
  /** It is a ConfigMap whose change makes Reloader restart a workload. */
  readonly isReloaded?: boolean;
  /** No policy has a use for its manifest any more. */
  readonly isLapsed?: boolean;
  /** Those of its record, as this run goes by them. */
  readonly reversals?: readonly Reversal[];
}

/** What the record has written to an app's source, where the live object is still as it was before. */
export function unsyncedOf({ live, standing }: Target): Difference[] {
  return (standing.record?.fields ?? [])
    .filter((field) => isAsBefore(getField(live, field.path), field))
    .map(({ path, was, value }) => ({ path, from: was?.value, to: value }));
}

/** An app deploys it, so only an edit of that app's files can correct it. */
export function isInGit({ owner }: Target): boolean {
  return owner.type === 'git';
}
