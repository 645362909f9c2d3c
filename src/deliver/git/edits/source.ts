import { resolve } from 'node:path';
import { isHold } from '../../../core/plan/plan.js';
import { withoutAdditions } from '../../../core/yaml/additions.js';
import { along } from '../../../core/yaml/location.js';
import type { FilePlace } from '../apps/origin.js';
import { definitionWrites } from '../tools/directory/definition-writes.js';
import { valueWrites } from '../tools/helm/value-writes.js';
import { holdersOf, ownerPatchWrites, setterWrites } from '../tools/kustomize/setters.js';
import type { Offer, Route, Workbench, Write } from './offer.js';
import { isForObject } from './offer.js';

/** Changes the line that sets a field: in its file, in a patch or an entry of a kustomization, or in Helm values. */
export const sourceRoute: Route = { name: 'source', isRenewed: false, offers: undoingFirst };

/** A key that an edit has added goes again, although writing the chart's default there would build the same. */
async function* undoingFirst(write: Write, bench: Workbench): AsyncGenerator<Offer> {
  const { added } = write;
  const file = added && resolve(bench.renderer.tools.repository.root, added.file);
  if (!added || !file || bench.tree.documents(file)[added.document] == null) return yield* offers(write, bench);
  const [place, remove] = [{ file, document: added.document, at: [] }, withoutAdditions(added.additions)];
  yield offerOf({ place, update: remove }, bench);
  for await (const offer of offers(write, bench)) {
    const edit = isHold(offer) ? undefined : offer.edit;
    if (edit?.file === file && edit.document === added.document)
      yield { edit: { ...place, update: (value) => remove(along(edit.at, edit.update)(value)) } };
    yield offer;
  }
}

async function* offers(write: Write, bench: Workbench): AsyncGenerator<Offer> {
  if (!isForObject(write)) return yield offerOf(write as Write<FilePlace>, bench);
  const built = (await bench.renderer.build(write.place.app, bench.tree)).objects.get(write.place.id);
  if (!built) return;
  const holders = holdersOf(built.part, bench.tree);
  const follow = (next: Write) => offers({ isPatch: write.isPatch, isIndirect: true, ...next }, bench);

  for (const next of setterWrites(write, built, holders, bench.tree)) yield* follow(next);
  for (const next of definitionWrites(write, built, bench.tree)) yield* follow(next);
  if (write.isIndirect) for (const next of ownerPatchWrites(write, built, holders, bench.tree)) yield* follow(next);
  if (built.part.tool !== 'helm' || write.isPatch) return;
  for await (const next of valueWrites(write, built.object, built.part, bench))
    yield* isHold(next) ? [next] : follow(next);
}

function offerOf({ place, update }: Write<FilePlace>, { renderer }: Workbench): Offer {
  const { repository } = renderer.tools;
  if (repository.isEditable(place.file)) return { edit: { ...place, update } };
  const message = `${repository.nameOf(place.file)} belongs to another repository. Add its checkout to repositories in trueup.yaml.`;
  return { reason: 'other-repository', message };
}
