import { getOrCreate } from '../../../core/base/collections.js';
import type { FieldPath, FieldPlace } from '../../../core/kube/field-path.js';
import { formatPath } from '../../../core/kube/field-path.js';
import { NotEditable } from '../../../core/yaml/editor.js';
import { textAt, valueAt } from '../../../core/yaml/location.js';
import type { App } from '../apps/app.js';
import { lineageOf, nameOfApp } from '../apps/app.js';
import { UNREAD } from '../apps/place.js';
import type { Prover } from '../proof/proof.js';
import { strangerFault } from '../proof/proof.js';
import type { Request } from '../proof/wish.js';
import type { Edit } from '../repository/tree.js';
import { Tree } from '../repository/tree.js';
import type { Obstacle } from './obstacle.js';
import { obstacleOf } from './obstacle.js';

/** What can be told of an edit without a build. */
export interface Screen {
  /** The files with some edits, or why they cannot be made. */
  apply(edits: readonly Edit[], tree: Tree): Tree | Obstacle;
  /** Why a file that others read is no place for an edit. */
  obstacleTo(edit: Edit, request: Request, tree: Tree): Obstacle | undefined;
  /** Whether an edit is likely to change another cluster too, which asks for no such change. */
  isDoubtful(edit: Edit, request: Request): boolean;
}

export function screenFor(requests: readonly Request[], prover: Prover): Screen {
  const { readers, renderer, vacated = [] } = prover;
  const asked = new Map<App, Set<string>>();
  for (const { place, path } of requests)
    for (const app of lineageOf(place.app)) getOrCreate(asked, app, () => new Set()).add(formatPath(path));

  const apply: Screen['apply'] = (edits, from) => {
    try {
      const to = from.with(edits);
      if (edits.some(({ file }) => to.read(file)?.includes(UNREAD) && !from.read(file)?.includes(UNREAD)))
        throw new NotEditable('it would have to repeat a value that trueup cannot read');
      return to;
    } catch (error) {
      if (!(error instanceof NotEditable)) throw error;
      return obstacleOf(error, renderer.repository.nameOf(edits[0]?.file ?? ''));
    }
  };
  const elsewhere = (file: string, { destination }: App) =>
    readers.appsOf(file).filter((app) => app.destination !== destination);
  const asks = (app: App, path: FieldPath) => asked.get(app)?.has(formatPath(path));
  /** One environment's value does not belong in a release that all share. Proving that would build it for each. */
  const sharedDeclaration = (
    { file, document }: Edit,
    { place: { app }, path, added }: Request,
    tree: Tree,
  ): Obstacle | undefined => {
    const declared = tree.documents(file)[document];
    const isDeclaration = ({ ref }: App) =>
      ref?.kind.split('.')[0] === textAt(declared, 'kind') && ref?.name === textAt(declared, 'metadata', 'name');
    if (added || !app.ref || !isDeclaration(app)) return undefined;
    const other = elsewhere(file, app)
      .flatMap(readers.childrenOf)
      .find((child) => isDeclaration(child) && child.site !== app.site && !asks(child, path));
    const message = `${renderer.repository.nameOf(file)} declares ${nameOfApp(app)} for cluster ${other?.site.name} too, and this run does not ask for the change there. Apply the policy to both in one run, or give each a file or a value of its own.`;
    return other && { type: 'shared', file, hold: { reason: 'shared-source', message } };
  };
  return {
    apply,
    obstacleTo(edit, request, from) {
      const { file, document, at } = edit;
      const [known, strangers] = [readers.appsOf(file), vacated.includes(file) ? [] : readers.strangersOf(file)];
      if (known.length < 2 && strangers.length === 0) return undefined;
      // Only the edit of a line that is there may change nothing, or meet an automation, which no later offer may get around.
      if (!isPatchList(at) && valueAt(from.drafts(file)[document], at) !== undefined) {
        const to = apply([edit], from);
        if (!(to instanceof Tree)) return to;
        if (to.differingFrom(from).length === 0) return undefined;
      }
      const fault = strangerFault(file, prover);
      if (fault) return { ...fault, strangers: known.length < 2 ? strangers.length : undefined };
      return vacated.includes(file) ? undefined : sharedDeclaration(edit, request, from);
    },
    isDoubtful: ({ file }, { place, path, added }) =>
      !added && elsewhere(file, place.app).some((app) => !asks(app, path)),
  };
}

/** Our patches are only added to such a list. */
function isPatchList(at: FieldPlace): boolean {
  return ['patches', 'transformers', 'postRenderers'].includes(String(at.at(-1)));
}
