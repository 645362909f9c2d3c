import { getOrCreate, unique } from '../../../core/base/collections.js';
import { type AnyObject, idOf, isKind } from '../../../core/kube/identity.js';
import { BUILT_IN_KINDS, kindOf } from '../../../core/kube/kinds.js';
import { redactText } from '../../../core/kube/redact.js';
import type { Hold } from '../../../core/plan/plan.js';
import { mergeMaps } from '../../../core/yaml/location.js';
import { substituted } from '../../controllers/flux/variables.js';
import { type App, nameOfApp } from '../apps/app.js';
import type { Origin, Part } from '../apps/origin.js';
import { type FoundOrigin, originOf } from '../apps/resolve.js';
import type { Tree } from '../repository/tree.js';
import { renderDirectory } from '../tools/directory/tool.js';
import { renderHelm } from '../tools/helm/build.js';
import { type Rendered, renderKustomize } from '../tools/kustomize/build.js';
import { BuildFailure } from './programs.js';
import type { Tools } from './tools.js';

/** An object as its controller would apply it. */
export interface Built extends Rendered {
  readonly part: Part;
  /** Before Flux has filled in its variables. What is copied into a file comes from this. */
  readonly unfilled: AnyObject;
  /** The inputs that it was built without. */
  readonly unread: readonly string[];
}

export interface Failure {
  readonly part: Part;
  readonly hold: Hold;
  /** The controller would fail too, as opposed to something missing here. */
  readonly isBroken: boolean;
}

export interface Build {
  readonly origin: FoundOrigin;
  /** By their ids. */
  readonly objects: ReadonlyMap<string, Built>;
  readonly failures: readonly Failure[];
}

const MAX_MESSAGE_LENGTH = 1200;

/** Builds an app from the files of a tree as its controller would. It is the only part of planning that runs a program. */
export class Renderer {
  private readonly origins = new WeakMap<Tree, Map<App, Promise<FoundOrigin>>>();
  private readonly builds = new WeakMap<Tree, Map<App, Promise<Build>>>();
  private finished = 0;

  constructor(
    readonly tools: Tools,
    private readonly onProgress?: (message: string) => void,
  ) {}

  originOf(app: App, tree: Tree): Promise<FoundOrigin> {
    return getOrCreate(
      getOrCreate(this.origins, tree, () => new Map()),
      app,
      async () => originOf(app, this.tools.repository, tree, app.parent && (await this.build(app.parent, tree))),
    );
  }

  build(app: App, tree: Tree): Promise<Build> {
    return getOrCreate(
      getOrCreate(this.builds, tree, () => new Map()),
      app,
      () => this.buildAfresh(app, tree, 1),
    );
  }

  /** What differs between this and `build` is random. */
  buildAgain(app: App, tree: Tree): Promise<Build> {
    return this.buildAfresh(app, tree, 2);
  }

  /** One part alone, which may have other values than any file gives it. */
  async render(app: App, part: Part, tree: Tree, take = 1): Promise<Rendered[] | Failure> {
    try {
      switch (part.tool) {
        case 'none':
          return { part, hold: part.hold, isBroken: false };
        case 'directory':
          return renderDirectory(part, tree, this.tools);
        case 'kustomize':
          return await renderKustomize(part, tree, this.tools, take);
        case 'helm':
          return (await renderHelm(part, tree, this.tools, take)).map((object) => ({ object }));
      }
    } catch (error) {
      if (!(error instanceof BuildFailure)) throw error;
      const said = redactText(error.message)
        .slice(0, MAX_MESSAGE_LENGTH)
        .replace(/\s*Use --debug flag.*|\.$/, '');
      return {
        part,
        hold: { reason: 'not-rendered', message: `${nameOfApp(app)} cannot be built: ${said}.` },
        isBroken: error.isBroken,
      };
    } finally {
      this.onProgress?.(`Building apps: ${++this.finished} done, last ${nameOfApp(app)}`);
    }
  }

  private async buildAfresh(app: App, tree: Tree, take: number): Promise<Build> {
    const origin = await this.originOf(app, tree);
    const results = await Promise.all(
      origin.parts.map(async (part) => ({ part, result: await this.render(app, part, tree, take) })),
    );
    const built = results.flatMap(({ part, result }) =>
      Array.isArray(result) ? result.map((one) => finished(one, part, origin)) : [],
    );
    return {
      origin,
      objects: new Map(built.map((one) => [idOf(one.object), one])),
      failures: results.flatMap(({ result }) => (Array.isArray(result) ? [] : [result])),
    };
  }
}

/** What the controller does to an object once the tool has built it. */
function finished({ object, file }: Rendered, part: Part, origin: Origin): Built {
  const filled =
    origin.variables && !isKind(object, 'Secret') ? substituted(object, origin.variables) : { object, unread: [] };
  const isNamespaced = BUILT_IN_KINDS.get(kindOf(object))?.namespaced ?? true;
  const namespace = isNamespaced ? filled.object.metadata.namespace || origin.namespace : undefined;
  const metadata = mergeMaps(filled.object.metadata, { ...origin.commonMetadata, namespace });
  return {
    object: { ...filled.object, metadata } as AnyObject,
    unfilled: object,
    file,
    part,
    unread: unique([...origin.unread, ...filled.unread]),
  };
}

/** The built object that a live one comes from. Only the cluster knows which custom kinds have no namespace. */
export function builtFor(live: AnyObject, { objects }: Build): Built | undefined {
  const isNamesake = ({ object }: Built) =>
    kindOf(object) === kindOf(live) && object.metadata.name === live.metadata.name;
  return objects.get(idOf(live)) ?? (live.metadata.namespace ? undefined : [...objects.values()].find(isNamesake));
}
