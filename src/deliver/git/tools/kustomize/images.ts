import type { JsonObject } from '../../../../core/base/json.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { formatImage, type ImageReference, parseImage } from '../../../../core/kube/image.js';
import { listAt, mapAt, textAt, valueAt } from '../../../../core/yaml/location.js';
import { type ObjectPlace, type Placed, within } from '../../apps/place.js';
import type { Write } from '../../edits/write.js';

/** An image, before and after a write. */
export type ImageChange = Record<'from' | 'to', ImageReference>;

export function imagesOf({ place, update }: Write, object: AnyObject): ImageChange | undefined {
  const image = place.at.at(-1) === 'image' ? valueAt(object, place.at) : undefined;
  const [from, to] = typeof image === 'string' ? [image, update(image)].map((text) => parseImage(String(text))) : [];
  return from && to && { from, to };
}

/** The entries under `images` that give this image, each with only the part changed that differs. */
export function imageEntryWrites(
  write: Write<ObjectPlace>,
  object: AnyObject,
  { value, place }: Placed<JsonObject>,
): Write[] {
  const { from, to } = imagesOf(write, object) ?? {};
  if (!from || !to || !place) return [];
  return listAt(value, 'images').flatMap((written, i) => {
    const entry = typeof written === 'string' ? imageEntryOf(written) : mapAt(written);
    const name = textAt(entry, 'name') ?? '';
    if ((textAt(entry, 'newName') ?? parseImage(name)?.repository) !== from.repository) return [];
    // In Kustomize, `newTag` alone drops the image's digest, and `digest` alone drops its tag.
    const isNewVersion = from.tag !== to.tag || from.digest !== to.digest;
    const hasDigestInTag = textAt(entry, 'newTag')?.includes('@');
    const version = hasDigestInTag
      ? { newTag: [to.tag, to.digest].filter(Boolean).join('@') }
      : { newTag: to.tag, digest: to.digest };
    const changed: JsonObject = {
      ...entry,
      ...(from.repository !== to.repository && { newName: to.repository }),
      ...(isNewVersion && version),
    };
    const [newName, tag, digest] = ['newName', 'newTag', 'digest'].map((key) => textAt(changed, key));
    const asText = `${newName ? `${name}=` : ''}${formatImage({ repository: newName ?? name, tag, digest })}`;
    return [{ place: within(place, 'images', i), update: () => (typeof written === 'string' ? asText : changed) }];
  });
}

/** An entry of `images`, from the `name=newName:tag@digest` of `kustomize edit set image`. */
export function imageEntryOf(text: string): JsonObject {
  const [first = '', second] = text.split('=');
  // It need not be a valid image, since any part may be a variable.
  const [, repository, tag, digest] = /^(.*?)(?::([^:/@]*))?(?:@(.*))?$/.exec(second ?? first) ?? [];
  return { name: second === undefined ? repository : first, newName: second && repository, newTag: tag, digest };
}
