import type { Difference } from '../../../../core/kube/diff.js';
import { podTemplateOf } from '../../../../core/kube/workloads.js';
import { textsIn } from '../../../../core/yaml/location.js';
import type { Built } from '../tool.js';
import type { HelmPart } from './part.js';

const VERSION_LABEL = /^(app\.kubernetes\.io\/version|helm\.sh\/chart|version|chart)$/;
const DIGEST = /^[0-9a-f]{32,}$/;
/** A shortened digest, or the number that `adler32sum` gives. */
const SHORT_DIGEST = /^[0-9a-f]{6,}$/;
const CHECKSUM_KEY = /(checksum|hash|sha\d+)(?![a-z])/i;

/** Whether a chart's checksum or version label has changed. Those follow from its other values. */
export function isDerived(difference: Difference, built: Built<HelmPart>): boolean {
  const [top, section, key = ''] = difference.path.slice(-3).map(String);
  if (top !== 'metadata') return false;
  return section === 'labels'
    ? VERSION_LABEL.test(key)
    : section === 'annotations' && isChecksum(key, difference, built);
}

/** A checksum looks like a digest, and the chart has computed it. A tag that names a commit only looks like one. */
function isChecksum(key: string, { from, to }: Difference, { object, part }: Built<HelmPart>): boolean {
  const texts = [from, to].filter((value) => value !== undefined).map(String);
  // A short one could be any number, so its key has to agree.
  const pattern = CHECKSUM_KEY.test(key) ? SHORT_DIGEST : DIGEST;
  if (!texts.every((text) => pattern.test(text))) return false;
  const given = textsIn([part.layers.map(({ values }) => values), podTemplateOf(object)?.spec]);
  return !given.some((value) => texts.some((text) => value.split(/[:@]/).includes(text)));
}
