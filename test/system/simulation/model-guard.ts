import { isDeepStrictEqual } from 'node:util';

const BOOKKEEPING = /^(trueup|argocd\.argoproj\.io|kustomize\.toolkit\.fluxcd\.io|kubectl\.kubernetes\.io)\//;

const revisionOf = ({ metadata }) => Number.parseInt(metadata.annotations?.['trueup/revision'] ?? '0', 10);
const marksOf = ({ metadata: { labels, annotations } }) =>
  Object.fromEntries(
    [...Object.entries(labels ?? {}), ...Object.entries(annotations ?? {})].filter(([key]) => !BOOKKEEPING.test(key)),
  );

/** The guard, written a second time and with no code of trueup. The cluster tests replay histories under the real one. */
export function admits(old, next) {
  if (next.spec.persistentVolumeReclaimPolicy === 'Retain' && old.spec.persistentVolumeReclaimPolicy !== 'Retain')
    return true;
  if (isDeepStrictEqual([old.spec, marksOf(old)], [next.spec, marksOf(next)])) return true;
  const lines = (next.metadata.annotations['trueup/reviewed'] ?? '')
    .split('\n')
    .filter((line) => line.startsWith(`${revisionOf(old)} `));
  const isReviewed = (key) => lines.some((line) => line.includes(`/${key.replace('/', '~1')} =`));
  if (Object.keys(marksOf(old)).some((key) => !(key in marksOf(next)) && !isReviewed(key))) return false;
  return revisionOf(next) > revisionOf(old) && lines.length > 0 && lines.every((line) => holds(line, old, next));
}

function holds(line, old, next) {
  const [, pointer, sign, text] = /^\d+ \/(\S*) (.)(.*)$/.exec(line);
  const [value, nextValue] = [old, next].map((object) =>
    pointer.split('/').reduce((inner, step) => inner?.[step.replaceAll('~1', '/')], object),
  );
  if (sign === '~') return isDeepStrictEqual(value, nextValue);
  if (sign === '-' || value === undefined) return sign === '-' && value === undefined;
  if (sign === '+') return true;
  if (sign === '!')
    return Object.entries(value).every(
      ([key, inner]) =>
        text.split('/').includes(key) ||
        (Array.isArray(value) ? nextValue : [nextValue?.[key]])?.some((other) => isDeepStrictEqual(inner, other)),
    );
  if (sign === '#') return Object.keys(value).length === Number(text);
  if (sign === '=') return String(value) === text;
  const [generation, replicas] = text.split(',');
  return String(value) === generation || (replicas !== '' && String(old.spec.replicas) !== replicas);
}
