import fc from 'fast-check';
import { expect } from 'vitest';

/** Fixed, so that CI is repeatable. TRUEUP_SEED and TRUEUP_RUNS search further. */
export const runs = (amount) => ({
  seed: Number(process.env.TRUEUP_SEED ?? 1),
  numRuns: Number(process.env.TRUEUP_RUNS ?? amount),
});

const LOOKS_LIKE_YAML = [
  ...'0 1 7 9 0x 0X 0o 0b 0B e E _ + - . : , # & * ! | > % @ ` ? [ ] { } ~ = << \' " \\ / a F'.split(' '),
  ...'y N yes No ON off true NULL .inf .NaN 2024-01-01 12:30 --- ...'.split(' '),
  ...[' ', '\t', '\n', '\r', '\u0000', '\u001b', '\u007f', '\u0085', '\u00a0', '\u2028', '\ufeff', 'é', '😀'],
];

/** Short strings made of what YAML gives a meaning to. */
export const awkwardText = fc.string({ unit: fc.constantFrom(...LOOKS_LIKE_YAML), maxLength: 5 });

/** Bare scalars that one reader or another takes for a number, a boolean or null. */
export const bareScalar = fc.oneof(
  fc
    .string({
      unit: fc.constantFrom(...'0 0 1 7 9 0x 0X 0o 0O 0b 0B e E _ + - . F :3'.split(' ')),
      minLength: 1,
      maxLength: 5,
    })
    .filter((text) => !/^[-:]$|^(---|\.\.\.)/.test(text)),
  fc.constantFrom(...'y Y n N yes Yes YES yEs no on On OFF true True tRUE null Null NULL ~ 2024-01-01'.split(' ')),
);

/** Texts in which a few characters are dropped, or replaced by one of some tokens. */
export function damaged(texts, tokens) {
  const cut = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...tokens));
  return fc.tuple(texts, fc.array(cut, { minLength: 1, maxLength: 2 })).map(([text, cuts]) =>
    cuts.reduce(
      (now, [at, length, token]) =>
        Array.from(now)
          .toSpliced(at % (now.length + 1), length, token)
          .join(''),
      text,
    ),
  );
}

/** Texts made of a language's own tokens. Long repeats would hang a regular expression that backtracks. */
export function soupOf(tokens) {
  const few = fc.string({ unit: fc.constantFrom(...tokens, ' ', '\n', '\\', 'é', '\u0000'), maxLength: 6 });
  return fc
    .tuple(few, few, fc.constantFrom(1, 1, 2, 3000), few)
    .map(([start, middle, times, end]) => start + middle.repeat(times) + end);
}

export const forAll = (arbitrary, check) => fc.assert(fc.property(arbitrary, check), runs(1000));

/** Checks a parser on texts that are nearly valid, and on noise. `check` says whether its text was valid. */
export function fuzz(validTexts, tokens, check) {
  const verdicts = new Set();
  forAll(fc.oneof(damaged(validTexts, tokens), soupOf(tokens)), (text) => void verdicts.add(check(text)));
  expect(verdicts, 'both valid and invalid texts are tried').toEqual(new Set([true, false]));
}

/** One kind of step in a history, for `fc.oneof`. */
export const step = (weight, type, more = {}) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...more }),
});
