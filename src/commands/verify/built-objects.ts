import { groupBy } from '../../core/base/collections.js';
import { listOf } from '../../core/base/words.js';
import { diffObjects } from '../../core/kube/diff.js';
import { formatPath, getField, withField } from '../../core/kube/field-path.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { fitsRecorded } from '../../core/kube/left-out.js';
import { FIELD_MANAGERS } from '../../core/kube/managers.js';
import { redact } from '../../core/kube/redact.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../../core/kube/tolerations.js';
import { touches } from '../../core/plan/change.js';
import type { App } from '../../deliver/git/apps/app.js';
import { builtFor, type Renderer } from '../../deliver/git/build/renderer.js';
import { noiseOf } from '../../deliver/git/proof/proof.js';
import type { Memory } from '../../memory/memory.js';
import type { DryRun, Failure } from './dry-run.js';
import { refusalOf } from './refusal.js';
import { unplannedChanges } from './unplanned.js';

/** An object that was corrected in its app's source. */
export interface Edited {
  readonly memory: Memory;
  readonly live: AnyObject;
  readonly app: App;
}

export interface Verdict {
  readonly failures: Failure[];
  /** What could not be proved, each with the reason. */
  readonly skipped: Failure[];
}

/** What Helm and the controllers add to an object that they apply. */
const OWNER_MARKS = [
  ...['meta.helm.sh/release-name', 'meta.helm.sh/release-namespace'].map((key) => ['metadata', 'annotations', key]),
  ...[
    'helm.toolkit.fluxcd.io/name',
    'helm.toolkit.fluxcd.io/namespace',
    'app.kubernetes.io/managed-by',
    'app.kubernetes.io/instance',
  ].map((key) => ['metadata', 'labels', key]),
];

const MANAGERS = {
  Application: FIELD_MANAGERS.argocd,
  Kustomization: FIELD_MANAGERS.flux,
  HelmRelease: 'helm-controller',
};

/** Only under the name of an app's own controller does a dry run show what leaves the object. */
function managerOf({ ref, site }: App): string {
  return ref ? MANAGERS[ref.kind] : FIELD_MANAGERS[site.settings.gitops.controller];
}

/** Whether the live object lacks a value that was written for it. */
export function isOutstanding({ fields }: Pick<Memory, 'fields'>, live: AnyObject): boolean {
  return fields.some(({ path, value }) => {
    const current = getField(live, path);
    if (isTolerationsPath(path)) return withoutTolerations(asTolerations(value), asTolerations(current)).length > 0;
    return !fitsRecorded(current, value) && touches(diffObjects(live, withField(live, path, value)), path);
  });
}

/** The fields that are neither what was reviewed nor what was written. */
function overtaken({ fields }: Memory, live: AnyObject): string[] {
  const safe = redact(live, () => [JSON.stringify(fields)]);
  return fields
    .filter(
      ({ path, value, was }) =>
        was &&
        ![was.value, value].some((known) => fitsRecorded(getField(safe, path), known)) &&
        isOutstanding({ fields: [{ path, value, policies: [] }] }, live),
    )
    .map(({ path }) => `${formatPath(path)} has changed since the correction was reviewed`);
}

/** Builds each object as its app does, and asks the API server what applying that would change. */
export async function verifyEdited(edited: readonly Edited[], renderer: Renderer, dryRun: DryRun): Promise<Verdict> {
  const { tree } = renderer.repository;
  const verdict: Verdict = { failures: [], skipped: [] };
  const builds = await Promise.all(edited.map(async (one) => ({ ...one, build: await renderer.build(one.app, tree) })));
  const due = builds.flatMap(({ build, ...one }) => {
    const [built, subject, [failure]] = [builtFor(one.live, build), idOf(one.live), build.failures];
    if (!built)
      verdict[failure?.isBroken === false ? 'skipped' : 'failures'].push({
        subject,
        message: failure?.hold.message ?? 'its app no longer builds it',
      });
    if (!built || !isOutstanding(one.memory, one.live)) return [];
    if (built.unread.length === 0) return [{ ...one, built }];
    verdict.skipped.push({ subject, message: `it cannot be built without ${listOf(built.unread)}` });
    return [];
  });

  const results = new Map<string, AnyObject | string>();
  for (const [manager, group] of groupBy(due, ({ app }) => managerOf(app))) {
    const objects = group.map(({ built, live }) =>
      withField(built.object, ['metadata', 'namespace'], live.metadata.namespace),
    );
    for (const [id, result] of await dryRun.apply(objects, manager)) results.set(id, result);
  }
  for (const { memory, live, app, built } of due) {
    const [subject, after] = [idOf(live), results.get(idOf(live))];
    if (typeof after !== 'object') {
      verdict.failures.push({ subject, message: refusalOf(String(after), [live, built.object], memory) });
      continue;
    }
    const noise = (await noiseOf(app, tree, renderer)).filter(({ id }) => id === idOf(built.object));
    const derived = diffObjects(live, after).filter(({ path }) => built.part.tool.templating?.isDerived(path));
    const ignored = [
      ...OWNER_MARKS,
      ...[...derived, ...noise.flatMap(({ differences }) => differences)].map(({ path }) => path),
    ];
    verdict.failures.push(
      ...[...overtaken(memory, live), ...unplannedChanges(live, after, memory, ignored)].map((message) => ({
        subject,
        message,
      })),
    );
  }
  return verdict;
}
