import { isSpeltOut } from '../../core/kube/credentials.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { secrecyAt } from '../../core/kube/private-text.js';
import { walk } from '../../core/yaml/location.js';
import { masked } from '../../deliver/git/build/masking.js';
import type { Memory } from '../../memory/memory.js';
import { writtenValuesIn } from '../../memory/old-text.js';

type Quoted = readonly (AnyObject | undefined)[];

export function describeServerRefusal(said: string, versions: Quoted, memory?: Memory): string {
  return `the API server refuses it: ${maskedRefusal(said, versions, memory)}`;
}

/** The API server and its webhooks may quote any field of an object, as it is or as it was sent. */
export function maskedRefusal(said: string, versions: Quoted, memory?: Memory): string {
  const written = memory ? [writtenValuesIn(memory)] : [];
  const texts = versions.flatMap((object) =>
    [...walk({ ...object, status: undefined })].flatMap(([location, text]) =>
      object && typeof text === 'string' && secrecyAt(kindOf(object), location, text) !== 'open' ? text : [],
    ),
  );
  const names = versions.flatMap((object) => (object ? [object.metadata.name, object.metadata.namespace ?? ''] : []));
  const secrets = texts.filter((text) => !isSpeltOut([text], [...written, ...names]));
  return masked(said, secrets, [...written, ...names]);
}
