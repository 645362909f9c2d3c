import { memoized, perObject, unique } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import { type AnyObject, idOf } from '../../../core/kube/identity.js';
import { BUILT_IN_KINDS, kindOf } from '../../../core/kube/kinds.js';
import { mergeMaps } from '../../../core/yaml/location.js';
import { type App, nameOfApp } from '../apps/app.js';
import { isSameApp } from '../apps/declaration.js';
import type { MissingPart, Origin } from '../apps/origin.js';
import { type FoundOrigin, originOf } from '../apps/resolve.js';
import type { Repository } from '../repository/repository.js';
import type { Tree } from '../repository/tree.js';
import { Charts } from '../tools/helm/charts.js';
import { Puller } from '../tools/helm/puller.js';
import type { Built, Part, Rendered, Tool } from '../tools/tool.js';
import { Cache } from './cache.js';
import { complaintIn } from './complaint.js';
import type { ProgramOptions } from './programs.js';
import { BuildFailure, Programs } from './programs.js';
import type { Toolbox } from './toolbox.js';

export interface Failure extends MissingPart {
  readonly tool?: Tool;
  /** True if the controller's build would fail too. False if only this machine lacks something, such as `helm`. */
  readonly isBroken: boolean;
}

export interface Build {
  readonly origin: FoundOrigin;
  /** The built objects, by their ids. */
  readonly objects: ReadonlyMap<string, Built>;
  readonly failures: readonly Failure[];
}

const MAX_SELF_BUILDS = 3;

/** Builds an app from the files of a tree as its controller would. It is the only part of planning that runs a program. */
export class Renderer {
  private readonly origins = perObject((tree: Tree) => memoized((app: App) => this.findOrigin(app, tree)));
  private readonly builds = perObject((tree: Tree) => memoized((app: App) => this.buildAgain(app, tree, 1)));
  private finished = 0;

  constructor(readonly toolbox: Toolbox) {}

  get repository(): Repository {
    return this.toolbox.repository;
  }

  originOf(app: App, tree = this.repository.tree): Promise<FoundOrigin> {
    return this.origins(tree)(app);
  }

  /** Without a tree, it builds the files as they are on disk. */
  build(app: App, tree = this.repository.tree): Promise<Build> {
    return this.builds(tree)(app);
  }

  /** Another build of the same files. What differs from the first is random, as a generated password is. */
  async buildAgain(app: App, tree: Tree, take = 2): Promise<Build> {
    return this.buildFrom(await this.originOf(app, tree), app, tree, take);
  }

  /** A build in a cluster that has these objects, for a controller that lets its charts look them up. */
  async buildUpgrade(app: App, tree: Tree, installed: readonly AnyObject[], take: number): Promise<Build> {
    const origin = await this.originOf(app, tree);
    const parts = origin.parts.map(
      (part) => ('tool' in part && part.tool.templating?.asUpgrade(part, installed)) || part,
    );
    return this.buildFrom({ ...origin, parts }, app, tree, take);
  }

  /** Renders one part alone, which may have other values than any file gives it. */
  async render(app: App, part: Part | MissingPart, tree: Tree, take = 1): Promise<Rendered[] | Failure> {
    if ('hold' in part) return { ...part, isBroken: false };
    try {
      return await part.tool.render(part, tree, this.toolbox, take);
    } catch (error) {
      if (!(error instanceof BuildFailure)) throw error;
      const said = complaintIn(error.message);
      return {
        tool: part.tool,
        files: part.files,
        hold: { reason: 'not-rendered', message: `${nameOfApp(app)} cannot be built: ${said}.` },
        isBroken: error.isBroken,
      };
    } finally {
      this.toolbox.programs.options.onProgress?.(`Building apps: ${++this.finished} done, last ${nameOfApp(app)}`);
    }
  }

  private async findOrigin(app: App, tree: Tree): Promise<FoundOrigin> {
    const { parent, ref, entry } = app;
    let origin = originOf(app, this.repository, tree, { parentBuild: parent && (await this.build(parent, tree)) });
    if (parent || entry || !ref?.facts || origin.declaration?.place || origin.unread.length === 0) return origin;
    // An app that deploys itself shows in its own build what the state leaves out. Its variables may fill in each other.
    for (let round = 0; round < MAX_SELF_BUILDS; round++) {
      const own = (await this.buildFrom(origin, app, tree, 1)).objects.get(idOf(ref.facts));
      if (!own || !isSameApp(ref, own.object) || equal(own.object, origin.declaration?.value)) break;
      const declaration = { ...origin.declaration, value: own.object, unread: origin.finish?.(own.unfilled).unread };
      origin = originOf(app, this.repository, tree, { own: declaration });
    }
    return origin;
  }

  private async buildFrom(origin: FoundOrigin, app: App, tree: Tree, take: number): Promise<Build> {
    const results = await Promise.all(
      origin.parts.map(async (part) => ({ part, result: await this.render(app, part, tree, take) })),
    );
    const built = results.flatMap(({ part, result }) =>
      Array.isArray(result) && 'tool' in part ? result.map((one) => finished(one, part, origin)) : [],
    );
    return {
      origin,
      objects: new Map(built.map((one) => [idOf(one.object), one])),
      failures: results.flatMap(({ result }) => (Array.isArray(result) ? [] : [result])),
    };
  }
}

/** Lends a renderer to `work`, and removes its scratch folders afterwards. */
export function withRenderer<T>(repository: Repository, options: ProgramOptions, work: (lent: Renderer) => Promise<T>) {
  const [programs, cache] = [new Programs(options), new Cache(options.env)];
  const charts = new Charts(repository, new Puller(programs, cache));
  return work(new Renderer({ repository, programs, cache, charts, chartFolders: new Map() })).finally(() =>
    programs.close(),
  );
}

/** What the controller does to an object once the tool has built it. */
function finished({ object, file }: Rendered, part: Part, origin: Origin): Built {
  const filled = origin.finish?.(object) ?? { object, unread: [] };
  const isNamespaced = BUILT_IN_KINDS.get(kindOf(object))?.namespaced ?? true;
  const namespace = isNamespaced ? filled.object.metadata.namespace || origin.namespace : undefined;
  const metadata = mergeMaps(filled.object.metadata, { namespace });
  return {
    object: { ...filled.object, metadata } as AnyObject,
    unfilled: object,
    file,
    part,
    unread: unique([...origin.unread, ...filled.unread]),
  };
}

/**
 * The built object for a live one. A build gives every custom resource a namespace, so a cluster-wide one is matched by
 * kind and name.
 */
export function builtFor(live: AnyObject, { objects }: Build): Built | undefined {
  const isNamesake = ({ object }: Built) =>
    kindOf(object) === kindOf(live) && object.metadata.name === live.metadata.name;
  return objects.get(idOf(live)) ?? (live.metadata.namespace ? undefined : [...objects.values()].find(isNamesake));
}
