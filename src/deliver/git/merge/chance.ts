import { unique } from '../../../core/base/collections.js';
import { listOf } from '../../../core/base/words.js';
import type { Difference } from '../../../core/kube/diff.js';
import { formatPath } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { idOf, isKind } from '../../../core/kube/identity.js';
import { touches } from '../../../core/plan/change.js';
import { mapAt } from '../../../core/yaml/location.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { SyncHarm } from '../../guards/sync-harm.js';
import type { App } from '../apps/app.js';
import type { Renderer } from '../build/renderer.js';
import { noiseOf } from '../proof/proof.js';
import type { Shift } from '../proof/shifts.js';
import { differencesIn, isDerivedIn, shiftsBetween } from '../proof/shifts.js';
import type { Tree } from '../repository/tree.js';

/** What a chart makes up anew with each render. */
export interface Chance {
  readonly shifts: readonly Shift[];
  /** Those that a sync really sends anew. A chart that can look up the old values may keep some. */
  readonly renewed: readonly Shift[];
  /** Some of those are checksums that change only with the first upgrade, if at all. */
  readonly hasFirstChecksums?: boolean;
  /** The chart refuses an upgrade, as some do without their password. So it is not known to keep any value. */
  readonly isUpgradeRefused?: boolean;
}

const CERTIFICATE = /\.(crt|key|pem)$|^(ca|cert|key)$/;
/** Such a hash gets a new salt each time, and still fits the same password. */
const SALTED = /htpasswd/i;

export async function chanceIn(app: App, tree: Tree, renderer: Renderer): Promise<Chance> {
  const built = [...(await renderer.build(app, tree)).objects.values()];
  const parts = unique(built.map(({ part }) => part));
  // A kustomization may run charts too. If it runs none, its second build comes from the cache.
  const verdicts = parts.map((part) => part.tool.templating?.mayBeRandom(part, tree, renderer.toolbox) ?? true);
  const shifts = (await Promise.all(verdicts)).includes(true) ? await noiseOf(app, tree, renderer) : [];
  // A pipeline under `sources` is taken to run `helm upgrade`.
  const seesCluster = !app.ref || appKindOf(app.ref).rendersInCluster;
  if (!seesCluster || shifts.length === 0) return { shifts, renewed: shifts };

  // See what still differs between two builds once the chart finds its own objects.
  const all = built.map(({ object }) => object);

  // The chart finds made-up values, and fails if it parses one as a certificate.
  for (const installed of [all, all.filter((object) => !hasOnlyCertificates(object))]) {
    const upgrade = (take: number) => renderer.buildUpgrade(app, tree, installed, take);
    const [first, second] = await Promise.all([upgrade(1), upgrade(2)]);
    if (first.failures.length + second.failures.length > 0) continue;
    // An upgrade deletes what a chart renders only while it is missing, and the next one makes it up anew.
    const deleted = shifts.filter(({ id }) => !first.objects.has(id));
    const renewed = [...shiftsBetween(first, second), ...deleted];
    const checksums =
      app.ref?.facts && appKindOf(app.ref).isNewlyInstalled?.(app.ref.facts) ? checksumsIn(shifts, renewed) : [];
    return { shifts, renewed: [...renewed, ...checksums], hasFirstChecksums: checksums.length > 0 };
  }
  return { shifts, renewed: shifts, isUpgradeRefused: true };
}

/**
 * To hash its Secret, a chart renders that a second time. At the install this makes up another password, so the checksum
 * changes once, when an upgrade finds the real one.
 */
function checksumsIn(shifts: readonly Shift[], renewed: readonly Shift[]): Shift[] {
  return shifts.flatMap((shift) => {
    const { id, after } = shift;
    const differences = shift.differences.filter(
      (one) => after && isDerivedIn(after, one) && !touches(differencesIn(renewed, id), one.path),
    );
    return differences.length > 0 ? { ...shift, differences } : [];
  });
}

function hasOnlyCertificates(object: AnyObject): boolean {
  const keys = Object.keys({ ...mapAt(object, 'data'), ...mapAt(object, 'stringData') });
  return isKind(object, 'Secret') && keys.every((key) => CERTIFICATE.test(key));
}

/** A new certificate is routine. A new password locks the clients out of a database that still has the old one. */
export function harmOfRenewing(
  secret: AnyObject,
  differences: readonly Difference[],
  { isUpgradeRefused }: Chance,
): SyncHarm | undefined {
  const isRoutine = (key: string) => CERTIFICATE.test(key) || SALTED.test(key);
  const passwords = differences.filter(({ path }) => path[0] !== 'metadata' && !isRoutine(String(path.at(-1))));
  if (!isKind(secret, 'Secret') || passwords.length === 0) return undefined;
  const keys = listOf(passwords.map(({ path }) => formatPath(path)));
  const orFail = isUpgradeRefused ? ', or fail, since helm cannot render an upgrade of it here' : '';
  return {
    deed: `replace ${keys} of ${idOf(secret)}, which its chart makes up anew with each render${orFail}`,
    differences: [],
    // Once the chart is given a Secret, it no longer builds its own, and a sync may prune that.
    remedy: () =>
      'First copy that Secret under another name, and commit values that give the chart the copy as its existing Secret.',
  };
}
