import { equal } from '../../../core/base/json.js';
import { listOf } from '../../../core/base/words.js';
import { formatPath } from '../../../core/kube/field-path.js';
import { idOf } from '../../../core/kube/identity.js';
import { podTemplateOf } from '../../../core/kube/workloads.js';
import { listPaths } from '../../../core/plan/change.js';
import type { Hold } from '../../../core/plan/plan.js';
import { listAt, textAt } from '../../../core/yaml/location.js';
import { validityFault } from '../../guards/server-rules.js';
import { type App, nameOfApp } from '../apps/app.js';
import type { Readers } from '../apps/readers.js';
import type { Build, Renderer } from '../build/renderer.js';
import type { Tree } from '../repository/tree.js';
import type { Built } from '../tools/tool.js';
import type { Builder } from './affected.js';
import { affectedBy } from './affected.js';
import { isDerivedIn, isFollowingHook, type Shift, shiftsBetween, withoutNoise } from './shifts.js';
import { hasArrived, keyOf, type Request, straying, type Wish } from './wish.js';

/** Go starts a small map at its second key one time in eight. This many builds fail to show that one time in fifty. */
const MAX_TAKES = 30;

export interface Prover extends Builder {
  /** What each object is to be built as, by `keyOf`. */
  readonly wishes: ReadonlyMap<string, Wish>;
  /** The files that our patches were taken out of. Putting those back is no news to their other readers. */
  readonly vacated?: readonly string[];
}

/** The files before some edits, and after. */
export interface EditSet {
  readonly from: Tree;
  readonly to: Tree;
  /** The requests that the edits are meant to meet. */
  readonly requests: readonly Request[];
  /** The requests of an app that earlier edits have met. The new edits must not undo them. */
  readonly granted?: (app: App) => readonly Request[];

  /** The requests whose edits may reach an app, so that a fault names only those. */
  readonly reaching?: (app: App) => readonly { request: Request; file: string }[];
}

/** One app, built without some edits and with them. */
type Rebuilt = { app: App; before: Build; after: Build };

export interface Fault {
  readonly type: 'refused' | 'unbuilt' | 'shared' | 'side-effect' | 'miss';
  readonly hold: Hold;
  /** The app whose build shows the fault. */
  readonly app?: App;
  readonly file?: string;
  readonly shift?: Shift;
  /** The request whose field has not arrived. */
  readonly request?: Request;
}

/**
 * Promise 12 of docs/architecture.md: builds every app that reads an edited file, with the edits and without. They hold
 * if all still build, the requested fields arrive, and nothing else changes that is not wished for. Gives what speaks
 * against them.
 */
export async function prove(edits: EditSet, prover: Prover): Promise<Fault[]> {
  const { from, to, requests, granted = () => [], reaching = () => [] } = edits;
  const { renderer, readers } = prover;
  const askers = new Set(requests.map(({ place }) => place.app));
  const apps = await affectedBy(from, to, prover, [...askers]);
  const builds = await Promise.all(
    apps.map(async (app) => {
      const [before, after] = await Promise.all([renderer.build(app, from), renderer.build(app, to)]);
      return { app, before, after };
    }),
  );
  const edited = to.differingFrom(from);
  const inFiles = (app: App) => {
    const reached = reaching(app).map(({ file }) => file);
    const own = edited.filter((file) => (reached.length > 0 ? reached : readers.filesOf(app)).includes(file));
    return listOf((own.length > 0 ? own : edited).slice(0, 3).map((file) => renderer.repository.nameOf(file)));
  };

  const failures = builds.flatMap((one) => failuresOf(one, edited, askers.has(one.app), () => inFiles(one.app)));
  if (failures.length > 0) return failures;
  const misses = builds.flatMap(({ app, after }) =>
    [...granted(app), ...requests.filter(({ place }) => place.app === app)].flatMap(
      (request) => missOf(request, after, prover) ?? [],
    ),
  );
  if (misses.length > 0) return misses;

  const isDeclaration = compileDeclarations(builds, readers);
  const strays = await Promise.all(
    builds.map(async ({ app, before, after }) => {
      // If our old patch had broken the app's build, there is no earlier build to compare with.
      const shifts = before.failures.length > after.failures.length ? [] : shiftsBetween(before, after);
      const unwished = shifts
        .filter(({ id }) => !isDeclaration(id))
        .flatMap((shift) => unwishedIn(shift, app, prover) ?? [])
        .filter((shift) => !isFollowingHook(shift, shifts, (id) => prover.wishes.has(keyOf(app, id))));
      const real = await withoutChance(unwished, app, edits, renderer);
      const strayFaults = real.map((shift) => {
        const file = shift.after?.file;
        const files = file && edited.includes(file) ? renderer.repository.nameOf(file) : inFiles(app);
        const causes = reaching(app).map(({ request }) => request);
        return { ...strayFault(shift, app, causes.length > 0 ? causes : requests, files), shift };
      });
      return [...shifts.flatMap((shift) => derivedFault(shift, app) ?? []), ...strayFaults];
    }),
  );
  return [...strays.flat(), ...edited.flatMap((file) => strangerFault(file, prover) ?? [])];
}

/**
 * An edit may change a HelmRelease, an Application or a ConfigMap of values freely, since it is judged by what their
 * apps then build.
 */
function compileDeclarations(builds: readonly Rebuilt[], readers: Readers): (id: string) => boolean {
  const seen = new Set(builds.flatMap(({ before, after }) => [...before.origin.seen, ...after.origin.seen]).map(idOf));
  // A release may take values from a ConfigMap that another app deploys. No build here shows their effect, so that
  // ConfigMap must not change.
  const judged = new Set(builds.map(({ app }) => app));
  const unjudged = new Set(
    readers.apps
      .filter((app) => !judged.has(app) && builds.some((other) => other.app.site === app.site))
      .flatMap(({ ref }) =>
        listAt(ref?.facts, 'spec', 'valuesFrom').map(
          (from) => `${textAt(from, 'kind')}/${ref?.namespace}/${textAt(from, 'name')}`,
        ),
      ),
  );
  return (id) => !unjudged.has(id) && (seen.has(id) || seen.has(id.replace(/\/.*\//, '/')));
}

/** What a chart makes up anew with each render, such as passwords. */
export async function noiseOf(app: App, tree: Tree, renderer: Renderer): Promise<Shift[]> {
  return shiftsBetween(await renderer.build(app, tree), await renderer.buildAgain(app, tree));
}

/**
 * Takes out of some shifts the fields that vary without the edits too. A template that takes the first of a map's
 * `values` gives another result only now and then. So while a field varies with the edits, it is built more often without them.
 */
async function withoutChance(shifts: Shift[], app: App, { from, to }: EditSet, renderer: Renderer): Promise<Shift[]> {
  if (shifts.length === 0) return [];
  let left = withoutNoise(shifts, await noiseOf(app, from, renderer));
  if (!left.some(({ after }) => after?.part.tool.templating)) return left;

  const [before, unsteady] = await Promise.all([renderer.build(app, from), noiseOf(app, to, renderer)]);
  const fieldsIn = (all: readonly Shift[]) => all.flatMap(({ differences }) => differences).length;
  for (let take = 3; take <= MAX_TAKES && fieldsIn(withoutNoise(left, unsteady)) < fieldsIn(left); take++)
    left = withoutNoise(left, shiftsBetween(before, await renderer.buildAgain(app, from, take)));
  return left;
}

function failuresOf(
  { app, before, after }: Rebuilt,
  edited: string[],
  isAsking: boolean,
  named: () => string,
): Fault[] {
  const isRedeclared = !equal(before.origin.seen, after.origin.seen);
  return after.failures.flatMap(({ tool, files, hold }): Fault[] => {
    const failedAlready = before.failures.some((failure) => failure.hold.message === hold.message);
    if (failedAlready && !isRedeclared && !files.some((file) => edited.includes(file))) return [];
    const fault = (type: Fault['type'], message: string): Fault[] => [
      { type, app, hold: { reason: 'not-rendered', message } },
    ];
    if (failedAlready || !isAsking) return fault('unbuilt', `An edit of ${named()} cannot be proved. ${hold.message}`);
    if (!tool?.templating) return fault('unbuilt', `With the change, ${hold.message}`);
    return fault('refused', `With the change, ${hold.message}\n${tool.templating.refusalAdvice}`);
  });
}

function missOf(request: Request, build: Build, { wishes }: Prover): Fault | undefined {
  const { app, id } = request.place;
  const [built, wish] = [build.objects.get(id), wishes.get(keyOf(app, id))];
  return built && wish && hasArrived(request, built.object, wish)
    ? undefined
    : { type: 'miss', app, request, hold: noWayTo(request, built) };
}

export function noWayTo({ place: { app }, path }: Request, built: Built | undefined): Hold {
  const message = `It is deployed by ${nameOfApp(app)}, and no edit was found that sets ${formatPath(path)}. Change it in its source by hand.`;
  return built?.part.tool.templating?.noValueFor(app, path) ?? { reason: 'other-app', message };
}

function unwishedIn(shift: Shift, app: App, { wishes }: Prover): Shift | undefined {
  const { id, before, after } = shift;
  const wish = wishes.get(keyOf(app, id));
  if (!before || !after) return !before && wish?.isNew ? undefined : shift;
  // A new checksum in a pod template restarts the pods, so it is allowed only if the plan has a restart anyway.
  const restartsAnyway = wish && !equal(podTemplateOf(before.object), podTemplateOf(wish.desired));
  const differences = (wish ? straying(shift.differences, after.object, wish) : shift.differences).filter(
    (one) => !(isDerivedIn(after, one) && (one.path[0] === 'metadata' || restartsAnyway)),
  );
  return differences.length > 0 ? { ...shift, differences } : undefined;
}

/** No policy asks for a chart's version labels and checksums, so no guard has seen their new values yet. */
function derivedFault({ id, before, after, differences }: Shift, app: App): Fault | undefined {
  if (!before || !after) return undefined;
  const fault = differences
    .filter((one) => isDerivedIn(after, one))
    .map((one) => validityFault(before.object, after.object, one))
    .find(Boolean);
  const message = `Its chart passes the new value on to ${id}, where ${fault} Choose another value, or change the chart.`;
  return fault ? { type: 'refused', app, hold: { reason: 'invalid', message } } : undefined;
}

function strayFault({ id, differences, after }: Shift, app: App, requests: readonly Request[], files: string): Fault {
  const fields = listPaths(differences.slice(0, 3));
  if (requests.every(({ place }) => place.app === app && place.id === id) && requests.length > 0) {
    const reason = after?.part.tool.templating ? 'unmapped-value' : 'other-app';
    const message = `The edit of ${files} would also change its ${fields}, which no policy asks for. Have the policy set that too, or make the change by hand.`;
    return { type: 'side-effect', app, hold: { reason, message } };
  }
  const cluster = requests.every(({ place }) => place.app.site === app.site) ? '' : ` in cluster ${app.site.name}`;
  const message = `The edit of ${files} would also change ${id}, which ${nameOfApp(app)} deploys${cluster}, and this run does not ask for that. Apply the policy to both in one run, or give each a file or a value of its own.`;
  return { type: 'shared', app, hold: { reason: 'shared-source', message } };
}

/** An edit of a file cannot be proved if something that no known app deploys builds on that file too. */
export function strangerFault(file: string, { readers, vacated, renderer: { repository } }: Prover): Fault | undefined {
  const stranger = vacated?.includes(file) ? undefined : readers.strangersOf(file).at(-1);
  if (!stranger) return undefined;
  const message = `${repository.nameOf(stranger)} builds on ${repository.nameOf(file)} too, and no cluster of this project deploys that, so the edit cannot be proved there. Take a snapshot of its cluster or, if it has none, list the file under sources in trueup.yaml.`;
  return { type: 'shared', file, hold: { reason: 'shared-source', message } };
}
