import { withKnownOperators } from '../../cluster/operators/catalog.js';
import { placesUsedBy } from '../../cluster/operators/components.js';
import { narrowState } from '../../cluster/state/snapshot.js';
import { excerptOf, type Need, type State } from '../../cluster/state/state.js';
import { NotInSnapshot, omissionsOf } from '../../cluster/store/omissions.js';
import { Store, type StoreOptions } from '../../cluster/store/store.js';
import { groupBy } from '../../core/base/collections.js';
import type { Location } from '../../core/base/json-schema.js';
import { fieldsOf } from '../../core/kube/diff.js';
import { mayEncrypt, TextCipher } from '../../core/kube/encryption.js';
import { type FieldPlace, formatPath } from '../../core/kube/field-path.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { marksIn } from '../../core/kube/left-out.js';
import { isAnnotations } from '../../core/kube/private-text.js';
import { redact } from '../../core/kube/redact.js';
import type { KubeObject } from '../../core/kube/types.js';
import { AUTOSCALER } from '../../core/kube/workloads.js';
import { listAt, locate, valueAt, walk } from '../../core/yaml/location.js';
import { CONTROLLERS } from '../../deliver/controllers/catalog.js';
import { hasPartInGit } from '../../deliver/git/route.js';
import { factsOf, ORIGIN_KINDS } from '../../deliver/owners/facts.js';
import { isInGit } from '../../deliver/target.js';
import { authorsByPath, isAnnotated } from '../../memory/annotations.js';
import { recordsOf } from '../../memory/recall.js';
import { decisionsOf } from '../plan/decision.js';
import type { Settled } from '../settle.js';
import { type Survey, survey } from '../survey.js';
import type { ClusterInput } from '../targets.js';
import { companionsOf } from './companions.js';
import { Pruner } from './pruner.js';
import { Recorder } from './recorder.js';
import { sketchesToKeep } from './sketches.js';

export interface SnapshotInput extends Omit<ClusterInput, 'store'>, Pick<StoreOptions, 'hashKey' | 'publicTextsOf'> {
  readonly needs: readonly Need[];
  /** Runs the routes too, since a policy may read more text when it runs on what an app's files build. */
  settle(surveyed: Survey): Promise<Settled>;
}

export interface Essentials {
  readonly state: State;
  /** The policies that read private text, which cannot be kept without a key. */
  readonly keyless: readonly string[];
}

/**
 * The part of a state that planning uses. The first round plans with all free text hidden, and each further round
 * reveals what the last one asked for. The final round asks for nothing, so it has run on exactly what is kept.
 */
export async function essentialsOf(state: State, input: SnapshotInput): Promise<Essentials> {
  const { hashKey, publicTextsOf = () => [] } = input;
  const pruner = new Pruner(mayEncrypt(hashKey) ? new TextCipher(hashKey) : undefined, publicTextsOf);
  const present = (object: AnyObject) => {
    for (const location of factualIn(object, input)) pruner.open(object, location);
    for (const [location, value] of writtenIn(object, input)) pruner.openIfWritten(object, location, value);
    return pruner.pruned(object);
  };
  for (;;) {
    const before = pruner.progress;
    const recorder = new Recorder(pruner, Boolean(hashKey), omissionsOf(state.listed, false));
    const store = new Store(input.site.name, state, {
      ...input,
      operators: input.policies[0]?.operators,
      omissions: recorder,
      present,
    });
    try {
      const surveyed = survey({ ...input, store });
      for (const mark of marksNeededBy(surveyed, await input.settle(surveyed)))
        if (pruner.has(mark)) pruner.repeat(mark);
      if (pruner.progress > before) continue;
      const needs = input.needs.filter(({ isForSyncs }) => !isForSyncs || hasPartInGit(surveyed));
      const { objects, ...rest } = kept(narrowState(state, needs), surveyed, recorder, needs);
      const { message } = NotInSnapshot.withoutKey();
      const sketches = sketchesToKeep(surveyed, objects);
      return {
        state: { ...rest, sketches, objects: objects.map((object) => pruner.encrypted(object)) },
        keyless: surveyed.evaluation.notEvaluated.flatMap((gap) => (gap.message === message ? gap.policies : [])),
      };
    } catch (error) {
      // A policy may have failed only because some text was still hidden. If this round revealed any, try again.
      if (pruner.progress === before) throw error;
    }
  }
}

/** Everything in the fields that trueup has written. */
function writtenIn(object: AnyObject, { history }: SnapshotInput): [Location, unknown][] {
  const recorded = recordsOf(history, idOf(object)).flatMap(({ fields }) => fields.map(({ path }) => path));
  const named = isAnnotated(object) ? authorsByPath(object) : undefined;
  const annotated = named
    ? fieldsOf(object)
        .map(({ path }) => path)
        .filter((path) => named.has(formatPath(path)))
    : [];
  return [...recorded, ...annotated].flatMap((path) => contentsOf(object, path));
}

function contentsOf(object: AnyObject, path: FieldPlace): [Location, unknown][] {
  const start = locate(object, path);
  return start ? [...walk(valueAt(object, start), start)] : [];
}

/** The places that the engine itself reads: where an app comes from, and what an operator builds its pods from. */
function factualIn(object: AnyObject, { policies, site }: SnapshotInput): Location[] {
  const operator = withKnownOperators(policies[0]?.operators).find(({ kind }) => kind === kindOf(object));
  const { sections = [], values = [] } = operator ? placesUsedBy(object, operator) : {};
  const ways = [...sections, ...values].flatMap((place) => waysTo(object, place));
  // The annotations of an operator's pods are free text, like those of any other pod.
  const ofPods = values
    .flatMap((path) => contentsOf(object, path))
    .flatMap(([location]) => (isAnnotations(location.at(-2)) ? [] : [location]));
  const facts = ORIGIN_KINDS.includes(kindOf(object)) ? [...walk(factsOf(object as KubeObject))] : [];
  // The facts have `true` in place of inline Helm values, which must stay hidden. Only a real `true` is kept.
  const factual = facts.filter(([location, fact]) => fact !== true || valueAt(object, location) === true);
  // Stages wait until a custom resource is ready.
  const conditions = site.settings.stages.length > 0 ? listAt(object, 'status', 'conditions') : [];
  const readiness = conditions.flatMap((_, i) => ['type', 'status'].map((key) => ['status', 'conditions', i, key]));
  const ofScaling = kindOf(object) === AUTOSCALER ? ['kind', 'name'].map((key) => ['spec', 'scaleTargetRef', key]) : [];
  const ofTracking = CONTROLLERS.flatMap(({ tracking }) => tracking?.fieldsOf(object) ?? []);
  return [...ofPods, ...ways, ...factual.map(([location]) => location), ...readiness, ...ofTracking, ...ofScaling];
}

/** The locations on the way to a place, as far as it exists, and the `name` of each entry in the lists on that way. */
function waysTo(object: AnyObject, place: FieldPlace): Location[] {
  return place.flatMap((step, i) => {
    const [list, reached] = [i, i + 1].map((length) => locate(object, place.slice(0, length)));
    const names =
      list && typeof step === 'object' ? listAt(object, ...list).map((_, index) => [...list, index, 'name']) : [];
    return [...names, ...(reached ? [reached] : [])];
  });
}

/** The hidden values that the output needs although no policy read them: fields that a manifest repeats, and uids. */
function marksNeededBy(surveyed: Survey, settled: Settled): string[] {
  const decisions = decisionsOf(surveyed, settled);
  surveyed.evaluation.failures.throwIfAny();
  return decisions.flatMap(({ target, delivery }) => {
    const isRecorded = delivery?.memory ?? target.standing.recollection ?? isInGit(target);
    return [
      ...settled.stops.allOn(target).flatMap((stop) => (stop.type === 'held' ? (stop.hold.marks ?? []) : [])),
      ...(isRecorded ? marksIn(target.live.metadata.uid) : []),
    ];
  });
}

function kept(state: State, surveyed: Survey, recorder: Recorder, needs: readonly Need[]): State {
  const { store } = surveyed;
  const used = new Set([...recorder.used, ...companionsOf(surveyed, recorder.used).map(idOf)]);
  const byKind = groupBy(state.objects, kindOf);
  const parts = state.listed.map((listing) => {
    const { kind } = listing;
    const whole = store.filter(kind, (object) => used.has(idOf(object)));
    const others = (byKind.get(kind) ?? []).filter((object) => !used.has(idOf(object)));
    const excerpts = others.flatMap((object) => excerptOf(object, needs) ?? []).map((excerpt) => redact(excerpt));
    const only = others.length > 0 || listing.only ? recorder.partOf(kind, excerpts.length > 0) : undefined;
    return { objects: [...whole, ...excerpts] as KubeObject[], listing: { ...listing, only } };
  });
  return { ...state, objects: parts.flatMap(({ objects }) => objects), listed: parts.map(({ listing }) => listing) };
}
