import type { State } from '../../cluster/state/state.js';
import { Store } from '../../cluster/store/store.js';
import type { JsonObject } from '../../core/base/json.js';
import { canonical, isEmpty, pick } from '../../core/base/json.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { KubeObject } from '../../core/kube/types.js';
import { mapAt } from '../../core/yaml/location.js';
import type { ClusterSettings } from '../../policy/settings/settings.js';
import { CONTROLLERS } from '../controllers/catalog.js';
import type { Site } from './site.js';

const FILTERS = new Map(CONTROLLERS.flatMap(({ facts }) => Object.entries(facts)));
const ANNOTATIONS = CONTROLLERS.flatMap(({ factAnnotations = [] }) => factAnnotations);

/** The kinds that say where an app comes from. */
export const ORIGIN_KINDS = [...FILTERS.keys()];

/** An app, or a source that apps read, with only its owner, its locations and its versions. */
export function factsOf(object: KubeObject): KubeObject {
  const { apiVersion, kind, metadata } = object;
  const { spec = {}, status, finalizers } = mapAt(FILTERS.get(kindOf(object))?.(object));
  const annotations = pick(metadata.annotations, ANNOTATIONS);
  const facts: JsonObject = {
    apiVersion,
    kind,
    metadata: {
      ...pick(metadata, ['name', 'namespace', 'uid', 'labels', 'ownerReferences']),
      annotations: isEmpty(annotations) ? undefined : annotations,
      finalizers: isEmpty(finalizers) ? undefined : finalizers,
    },
    spec,
    status,
  };
  return canonical(facts) as unknown as KubeObject;
}

export function siteOf(name: string, state: State, settings: ClusterSettings, outputPath: string): Site {
  const shortKinds = new Set(ORIGIN_KINDS.map((kind) => kind.split('.')[0]));
  const objects = state.objects
    .filter((object) => shortKinds.has(object.kind) && ORIGIN_KINDS.includes(kindOf(object)))
    .map(factsOf);
  const facts = new Store(name, { objects, listed: state.listed });
  return { name, clusterUid: state.identity?.uid, capabilities: state.capabilities, settings, facts, outputPath };
}
