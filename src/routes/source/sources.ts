import { posix } from 'node:path';
import { getOrCreate, groupBy, unique } from '../../base/collections.js';
import { isObject, type JsonObject, own } from '../../base/json.js';
import { isInside } from '../../base/paths.js';
import type { Store } from '../../cluster/store.js';
import { type AnyObject, idOf, nameOf } from '../../kube/identity.js';
import { kindOf } from '../../kube/kinds.js';
import { SIGNATURE } from '../../memory/memory.js';
import { compileMatch, type Matcher } from '../../policy/match.js';
import type { Source } from '../../settings/settings.js';
import { type App, HELM_RELEASE } from '../apps.js';
import type { Repository } from './repository.js';
import { SourceFile } from './source-file.js';

export interface Definition {
  readonly file: SourceFile;
  readonly document: number;
  readonly item?: number;
  readonly object: AnyObject;
}

export interface KustomizationFile {
  readonly file: SourceFile;
  readonly value: JsonObject;
}

const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export function textsAt(value: unknown, key: string): string[] {
  return [own(value, key)].flat().filter((entry) => typeof entry === 'string');
}

/** The `sources` setting, and what its paths lead to. */
export class Sources {
  private readonly matchers: Map<Source, Matcher>;
  private readonly files = new Map<string, SourceFile | undefined>();
  private readonly definitions = new Map<Source, Map<string, Definition[]>>();
  private readonly bases = new Map<Source, string[]>();

  constructor(
    /** Those of all clusters. */
    private readonly entries: readonly Source[],
    readonly repository: Repository,
    private readonly store: Store,
  ) {
    const here = entries.filter(({ clusters }) => clusters?.includes(store.name) ?? true);
    this.matchers = new Map(here.map((entry) => [entry, compileMatch(entry.match ?? {}, store)]));
  }

  /** A `match` may be as wide as a namespace, so it takes what nobody deployed only if its files define that. */
  entryFor(object: AnyObject, app: App | undefined, isDeployed: boolean): Source | undefined {
    if (this.matchers.size === 0) return undefined;
    const names = [app, app?.parent].flatMap((owner) =>
      owner ? [owner.name, `${owner.namespace}/${owner.name}`] : [],
    );
    const fitting = [...this.matchers]
      .filter(([{ owner }, mismatchOf]) => (owner === undefined || names.includes(owner)) && !mismatchOf(object))
      .map(([entry]) => entry);
    const defining = fitting.find((entry) => this.definitionsOf(entry, object).length > 0);
    return defining ?? (isDeployed ? (fitting.find(({ values }) => values) ?? fitting[0]) : undefined);
  }

  open(path: string): SourceFile | undefined {
    const found = this.repository.resolve(path);
    if (!found || found.isFolder) return undefined;
    return getOrCreate(this.files, found.path, () => {
      const text = this.repository.read(found.path);
      return text === undefined ? undefined : new SourceFile(found.path, text);
    });
  }

  folderOf({ path }: Source): string | undefined {
    const found = this.repository.resolve(path);
    return found && (found.isFolder ? found.path : posix.dirname(found.path));
  }

  isChart(folder: string): boolean {
    return this.repository.resolve(posix.join(folder, 'Chart.yaml')) !== undefined;
  }

  kustomizationIn(folder: string | undefined): KustomizationFile | undefined {
    if (folder === undefined) return undefined;
    const file = KUSTOMIZATION_NAMES.map((name) => this.open(posix.join(folder, name))).find(Boolean);
    const value = file?.values[file.main];
    return file && isObject(value) ? { file, value } : undefined;
  }

  /** The documents under an entry that could be this object. Those that name its namespace come first and alone. */
  definitionsOf(entry: Source, object: AnyObject): Definition[] {
    const index = getOrCreate(this.definitions, entry, () =>
      groupBy(this.filesOf(entry).flatMap(definitionsIn), ({ object }) => `${kindOf(object)}/${object.metadata.name}`),
    );
    const named = index.get(`${kindOf(object)}/${object.metadata.name}`) ?? [];
    const forced = this.kustomizationIn(this.folderOf(entry))?.value.namespace;
    const namespaceOf = (definition: Definition) =>
      (object.metadata.namespace && forced) || definition.object.metadata.namespace;
    const exact = named.filter((definition) => namespaceOf(definition) === object.metadata.namespace);
    return exact.length > 0 ? exact : named.filter((definition) => !namespaceOf(definition));
  }

  /** The other clusters that an entry says are deployed from this file. */
  otherClustersOf(file: string): string[] {
    const covering = this.entries.filter((entry) => this.covers(entry, file));
    return unique(covering.flatMap(({ clusters }) => clusters ?? [])).filter((name) => name !== this.store.name);
  }

  /** The other owners in this cluster that are deployed from the very same path. */
  otherOwnersOf(self: Source): string[] {
    const pathOf = ({ path }: Source) => this.repository.resolve(path)?.path;
    // A HelmRelease's entry without values only says where the release is defined.
    const isRelease = (owner: string) =>
      this.store.where(HELM_RELEASE, 'name', nameOf, posix.basename(owner)).length > 0;
    const others = [...this.matchers.keys()].filter(
      (entry) => entry.owner !== self.owner && pathOf(entry) === pathOf(self),
    );
    return unique(
      others.flatMap(({ owner, values }) => (owner && self.owner && (values || !isRelease(owner)) ? [owner] : [])),
    );
  }

  /** An entry whose kustomization builds on this file from elsewhere, and so would change with it. */
  entryBuiltOn(file: string, self: Source): Source | undefined {
    const basesOf = (entry: Source) => getOrCreate(this.bases, entry, () => this.reachedFrom(this.folderOf(entry)));
    return this.entries.find(
      (entry) => this.folderOf(entry) !== this.folderOf(self) && basesOf(entry).some((base) => isInside(file, base)),
    );
  }

  /** The objects of the same kind and name in other namespaces. */
  namesakesOf(object: AnyObject): AnyObject[] {
    const all = this.store.where(kindOf(object), 'name', nameOf, object.metadata.name);
    return all.filter((other) => idOf(other) !== idOf(object));
  }

  private covers(entry: Source, file: string): boolean {
    const found = this.repository.resolve(entry.path);
    const files = () => [...this.filesOf(entry), this.kustomizationIn(this.folderOf(entry))?.file];
    return found !== undefined && (isInside(file, found.path) || files().some((other) => other?.path === file));
  }

  private reachedFrom(folder: string | undefined, seen = new Set<string>()): string[] {
    const kustomization = this.kustomizationIn(folder)?.value;
    for (const name of ['resources', 'bases', 'components'].flatMap((key) => textsAt(kustomization, key))) {
      const found = this.repository.resolve(posix.join(folder ?? '', name));
      if (!found || seen.has(found.path)) continue;
      seen.add(found.path);
      if (found.isFolder) this.reachedFrom(found.path, seen);
    }
    return [...seen];
  }

  private filesOf(entry: Source): SourceFile[] {
    const found = this.repository.resolve(entry.path);
    if (!found || entry.values) return [];
    const kustomization = this.kustomizationIn(this.folderOf(entry));
    const isManifest = !found.isFolder && found.path !== kustomization?.file.path;
    const folder = this.folderOf(entry) ?? '';
    const listed = () => textsAt(kustomization?.value, 'resources').map((name) => posix.join(folder, name));
    const paths = isManifest
      ? [found.path]
      : kustomization
        ? listed().filter((path) => isInside(path, folder))
        : this.yamlUnder(folder);
    return unique(paths.flatMap((path) => this.open(path) ?? [])).filter(({ text }) => !text.startsWith(SIGNATURE));
  }

  /** A folder with a chart or a kustomization is built, not applied as it stands. */
  private yamlUnder(folder: string, seen = new Set<string>()): string[] {
    if (seen.has(folder) || this.isChart(folder) || this.kustomizationIn(folder)) return [];
    seen.add(folder);
    return this.repository.list(folder).flatMap((name) => {
      const found =
        name.startsWith('.') || name === 'node_modules' ? undefined : this.repository.resolve(posix.join(folder, name));
      if (found?.isFolder) return this.yamlUnder(found.path, seen);
      return found && /\.(ya?ml|json)$/.test(name) ? [found.path] : [];
    });
  }
}

function definitionsIn(file: SourceFile): Definition[] {
  return file.values
    .flatMap((value, document): Definition[] => {
      const items = own(value, 'kind') === 'List' ? own(value, 'items') : undefined;
      if (Array.isArray(items)) return items.map((object, item) => ({ file, document, item, object }));
      return [{ file, document, object: value as AnyObject }];
    })
    .filter(({ object }) => typeof object?.apiVersion === 'string' && object.metadata?.name);
}
