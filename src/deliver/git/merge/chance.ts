import { unique } from '../../../core/base/collections.js';
import { listOf } from '../../../core/base/words.js';
import type { Difference } from '../../../core/kube/diff.js';
import { formatPath } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { idOf, isKind } from '../../../core/kube/identity.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { SyncHarm } from '../../guards/sync-harm.js';
import type { App } from '../apps/app.js';
import type { Build, Renderer } from '../build/renderer.js';
import { noiseOf } from '../proof/proof.js';
import type { Shift } from '../proof/shifts.js';
import type { Tree } from '../repository/tree.js';

/** What a chart makes up anew with each render. */
export interface Chance {
  readonly shifts: readonly Shift[];
  /** Whether a sync really sends new values. If the chart can look up the old ones, it keeps those. */
  readonly isRenewed: boolean;
}

const CERTIFICATE = /\.(crt|key|pem)$|^(ca|cert|key)$/;

export async function chanceIn(app: App, build: Build, tree: Tree, renderer: Renderer): Promise<Chance> {
  const parts = unique([...build.objects.values()].map(({ part }) => part));
  const traits = await Promise.all(parts.map((part) => part.tool.templating?.traitsOf(part, tree, renderer.toolbox)));
  // A pipeline under `sources` is taken to run `helm upgrade`.
  const seesCluster = !app.ref || appKindOf(app.ref).rendersInCluster;
  return {
    shifts: traits.some((one) => one?.isRandom) ? await noiseOf(app, tree, renderer) : [],
    isRenewed: !(seesCluster && traits.some((one) => one?.looksUp)),
  };
}

/** A new certificate is routine. A new password locks the clients out of a database that still has the old one. */
export function harmOfRenewing(secret: AnyObject, differences: readonly Difference[]): SyncHarm | undefined {
  const passwords = differences.filter(({ path }) => path[0] !== 'metadata' && !CERTIFICATE.test(String(path.at(-1))));
  if (!isKind(secret, 'Secret') || passwords.length === 0) return undefined;
  const keys = listOf(passwords.map(({ path }) => formatPath(path)));
  return {
    deed: `replace ${keys} of ${idOf(secret)}, which its chart makes up anew with each render`,
    differences: [],
  };
}
