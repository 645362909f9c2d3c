import { resolve } from 'node:path';
import { isHold } from '../../../core/plan/plan.js';
import { withoutAdditions } from '../../../core/yaml/additions.js';
import { along } from '../../../core/yaml/location.js';
import type { FilePlace } from '../apps/place.js';
import type { Workbench } from '../tools/tool.js';
import type { Editor, Offer } from './editor.js';
import type { Write } from './write.js';
import { isForObject } from './write.js';

/** Changes the line that sets a field: in its file, in a patch or an entry of a kustomization, or in Helm values. */
export const sourceEditor: Editor = { route: 'source', prefersOwnFiles: true, offers: undoingFirst };

/** The same, but only in the document that a Helm value of ours was taken out of. */
export const homeEditor: Editor = {
  route: 'source',
  async *offers(write, bench) {
    const { file = '', document } = write.home ?? {};
    const home = resolve(bench.toolbox.repository.root, file);
    for await (const offer of undoingFirst(write, bench))
      if (!isHold(offer) && offer.edit?.file === home && offer.edit.document === document) yield offer;
  },
};

/**
 * An undo first tries to remove the key that the policy added. Setting it to the chart's default would build the same,
 * but leave a trace.
 */
async function* undoingFirst(write: Write, bench: Workbench): AsyncGenerator<Offer> {
  const { added } = write;
  const file = added && resolve(bench.toolbox.repository.root, added.file);
  if (!added || !file || bench.tree.documents(file)[added.document] == null)
    return yield* editedFileFirst(write, bench);
  const [place, remove] = [{ file, document: added.document, at: [] }, withoutAdditions(added.additions)];
  yield offerOf({ place, update: remove }, bench);
  for await (const offer of offers(write, bench)) {
    const edit = isHold(offer) ? undefined : offer.edit;
    if (edit?.file === file && edit.document === added.document)
      yield { edit: { ...place, update: (value) => remove(along(edit.at, edit.update)(value)) } };
    yield offer;
  }
}

/** A line that a policy has removed goes back into its file, although another layer of values would build the same. */
async function* editedFileFirst(write: Write, bench: Workbench): AsyncGenerator<Offer> {
  if (!write.editedIn) return yield* offers(write, bench);
  const file = resolve(bench.toolbox.repository.root, write.editedIn);
  const elsewhere: Offer[] = [];
  for await (const offer of offers(write, bench))
    if (!isHold(offer) && offer.edit?.file === file) yield offer;
    else elsewhere.push(offer);
  yield* elsewhere;
}

async function* offers(write: Write, bench: Workbench): AsyncGenerator<Offer> {
  for (const parameter of write.place.throughParameters?.(write.place.at, write.update) ?? [])
    yield* offers({ ...parameter, isIndirect: true }, bench);
  if (!isForObject(write)) return yield offerOf(write as Write<FilePlace>, bench);
  const built = await bench.builtAt(write.place, bench.tree);
  if (!built) return;
  // A guess may be a field of another built object, such as the values of a HelmRelease. It is followed to its file.
  for await (const next of built.part.tool.sourceWrites(write, built, bench))
    yield* isHold(next) ? [next] : offers({ isPatch: write.isPatch, isIndirect: true, ...next }, bench);
}

function offerOf({ place, update }: Write<FilePlace>, { toolbox: { repository } }: Workbench): Offer {
  if (repository.isEditable(place.file)) return { edit: { ...place, update } };
  const message = `${repository.nameOf(place.file)} belongs to another repository. Add its checkout to repositories in trueup.yaml.`;
  return { reason: 'other-repository', message };
}
