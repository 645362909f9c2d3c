import { type AnyObject, idOf } from '../../../core/kube/identity.js';
import type { Hold } from '../../../core/plan/plan.js';
import { valueAt } from '../../../core/yaml/location.js';
import { READ_FROM_GIT } from '../../controllers/fact-filters.js';
import type { Repository } from '../repository/repository.js';
import type { Tree } from '../repository/tree.js';
import type { App } from './app.js';
import type { Definition } from './definitions.js';
import type { Declaration } from './place.js';

/** What an app's parent builds. */
export interface ParentBuild {
  readonly objects: ReadonlyMap<string, { readonly object: AnyObject; readonly unread: readonly string[] }>;
  readonly failures: readonly { readonly hold: Hold }[];
}

/** Looks up the objects around one app, and notes what was looked at. */
export class Surroundings {
  /** The objects in Git that say how the app is built. */
  readonly seen: AnyObject[] = [];
  /** The files in which such objects were found. */
  readonly files: string[] = [];
  /** The values files that the app names, but can do without. */
  readonly optionalFiles: string[] = [];
  /** The files on disk that the part which is being found reads. */
  partFiles: string[] = [];
  /** The inputs that could not be read. */
  readonly unread: string[] = [];
  /** Whether the build is given the commit of a branch that an edit is merged into, so that any merge changes it. */
  namesCommit = false;

  constructor(
    readonly app: App,
    readonly repository: Repository,
    readonly tree: Tree,
    /** The objects of a kind that the checkouts' files define, before all edits. */
    readonly declared: (kind: string, name?: string) => readonly Definition[],
    readonly parentBuild?: ParentBuild,
  ) {}

  inParent(kind: string, name: string, namespace: string | undefined): Declaration | undefined {
    const ids = [`${kind}/${namespace}/${name}`, `${kind}/${name}`];
    const built = ids.map((id) => this.parentBuild?.objects.get(id)).find(Boolean);
    const { parent } = this.app;
    if (built) this.seen.push(built.object);
    return (
      built &&
      parent && { value: built.object, unread: built.unread, place: { app: parent, id: idOf(built.object), at: [] } }
    );
  }

  /** Undefined unless exactly one file of the repository defines such an object. */
  inRepository(
    kind: string,
    name: string,
    namespace: string | undefined,
    fits = (_: Definition) => true,
  ): Definition | undefined {
    const [found, second] = this.declared(kind, name)
      .filter(({ value: { metadata } }) => !namespace || (metadata.namespace ?? namespace) === namespace)
      .map(({ place }) => ({
        place,
        value: valueAt(this.tree.documents(place.file)[place.document], place.at) as AnyObject,
      }))
      .filter(fits);
    if (!found || second) return undefined;
    this.files.push(found.place.file);
    this.seen.push(found.value);
    return found;
  }

  /** An object that says where an app's files are, such as a GitRepository. */
  source(kind: string, name: string, namespace: string | undefined): AnyObject | undefined {
    const live = this.app.site.facts.get(kind, name, namespace);
    const inGit = this.inParent(kind, name, namespace)?.value;
    return inGit ? ({ ...live, ...inGit } as AnyObject) : (live ?? this.inRepository(kind, name, namespace)?.value);
  }

  configMap(name: string, namespace: string | undefined): Declaration | undefined {
    const found: Declaration | undefined =
      this.inParent('ConfigMap', name, namespace) ?? this.inRepository('ConfigMap', name, namespace);
    this.unread.push(...(found?.unread ?? []));
    return found && !('sops' in found.value) ? found : undefined;
  }

  /** The value, unless it is the mark of one that a snapshot leaves out. Then `what` is noted as unread. */
  readable<T>(value: T, what: string): T | undefined {
    if (value !== READ_FROM_GIT) return value;
    this.unread.push(what);
    return undefined;
  }
}
