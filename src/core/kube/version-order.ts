import { memoized } from '../base/collections.js';
import { parseImage } from './image.js';

/** How a new version compares with the old. `unknown` is for two that have no order, such as `latest` and `16.4`. */
export type Order = 'older' | 'not-older' | 'unknown';

/** One of the versions in a tag. `2.17.2-pg17` has two, and the word of the second is `pg`. */
interface TagVersion {
  readonly word: string;
  readonly numbers: readonly number[];
  /** True for a build number, such as the 3 of `16.4-r3`, which starts again with each release. */
  readonly isBuild: boolean;
}

const COMMIT = /(?<![a-z\d])((sha|git|commit)-?[\da-f]{7,}|g?(?=\d*[a-f])[\da-f]{7,})(?![a-z\d])/g;
const DATE = /(?<!\d)\d{4}-\d\d-\d\d(t\d\d-\d\d-\d\d)?(?!\d)/g;
const VERSION = /(?:([a-z]+)[-_.]?)?(\d+(?:\.\d+)*)/g;
const BUILD_WORD = /^([a-z]?|alpha|beta|rc|cu|gdr|sp|build|rev|patch|hotfix|update)$/;
const PRE_RELEASES = ['alpha', 'beta', 'rc'];

/** The image `to` is older if any version in its tag is. The images of two different programs have no order. */
export function orderOfImages(from: string, to: string): Order {
  const [old, now] = [parseImage(from), parseImage(to)];
  if (!old || !now) return from === to ? 'not-older' : 'unknown';
  if (old.digest && old.digest === now.digest) return 'not-older';
  const [oldName = '', name = ''] = [old, now].map(({ repository }) => repository.split('/').at(-1));
  if (!isSameProgram(oldName, name)) return 'unknown';
  // Some images have the major version in their name, as `spilo-16` does.
  if (orderOfVersions(oldName, name) === 'older') return 'older';
  const [oldTag = 'latest', tag = 'latest'] = [old.tag, now.tag];
  const isRepinned = oldTag === tag && old.digest !== now.digest && versionsIn(tag).length === 0;
  return isRepinned ? 'unknown' : orderOfVersions(oldTag, tag);
}

/** As `orderOfImages`, but also across names: a fork such as `postgis` opens the data files of `postgres`. */
export function orderOfDatabases(from: string, to: string): Order {
  const order = orderOfImages(from, to);
  const [old, now] = [from, to].map(dataVersionOf);
  if (order === 'older' || !old || !now) return order;
  if (order === 'not-older' && (old.word !== 'pg' || now.word === 'pg')) return order;
  return stepBetween(old.numbers, now.numbers) < 0 ? 'older' : 'unknown';
}

export function isNewMajor(from: string, to: string): boolean {
  const [old = 0, now = 0] = [from, to].map((image) => dataVersionOf(image)?.numbers[0]);
  return old > 0 && now > old;
}

/** The version that decides the format of the data files. In `timescaledb:2.17.2-pg17` that is Postgres's 17. */
function dataVersionOf(image: string): TagVersion | undefined {
  const versions = versionsIn(parseImage(image)?.tag ?? '').filter(({ isBuild }) => !isBuild);
  return (
    versions.find(({ word }) => word === 'pg') ?? versions.find(({ word, numbers }) => !word || numbers.length > 2)
  );
}

/** Whether one image name contains the other, as with `postgres` and `postgresql`. */
function isSameProgram(one: string, other: string): boolean {
  const [a = '', b = ''] = [one, other].map((name) => name.replace(/[^a-z]/g, ''));
  return a.includes(b) || b.includes(a);
}

/** Compares two image tags, or two values of a version field in an operator's resource. */
export function orderOfVersions(from: string, to: string): Order {
  if (from === to) return 'not-older';
  const [old, now] = [versionsIn(from), versionsIn(to)];
  const pairs = old.flatMap((version) => {
    const other = counterpartOf(version, old, now);
    return other ? [{ ...version, step: stepBetween(version.numbers, other.numbers) }] : [];
  });
  const releases = pairs.filter(({ isBuild }) => !isBuild);
  if (releases.some(({ step }) => step < 0)) return 'older';
  const [oldMain, main] = [old, now].map((all) => all.find(({ word, isBuild }) => !word && !isBuild) ?? all[0]);
  if (!oldMain || !main || oldMain.word !== main.word) return 'unknown';

  const builds = pairs.filter(({ isBuild }) => isBuild);
  // A newer release with a lower suffix may be a downgrade (PostGIS in `16-3.4`) or just a build (`8.0.36-28.1`).
  if (releases.some(({ step }) => step > 0))
    return builds.some(({ step, numbers }) => step < 0 && numbers.length > 1) ? 'unknown' : 'not-older';
  const maturity = maturityOf(now) - maturityOf(old);
  if (maturity !== 0) return maturity < 0 ? 'older' : 'not-older';
  // The tag `8` stands for the newest 8.x, so going from `8` to `8.0` may be a downgrade.
  if (oldMain.numbers.length !== main.numbers.length)
    return oldMain.numbers.length < main.numbers.length ? 'unknown' : 'not-older';
  return (builds.find(({ step }) => step !== 0)?.step ?? 0) < 0 ? 'older' : 'not-older';
}

const versionsIn = memoized((tag: string): readonly TagVersion[] => {
  const text = tag
    .toLowerCase()
    .replace(COMMIT, '')
    .replace(DATE, (date) => date.replace(/\D/g, '.'));
  const versions: TagVersion[] = [];
  for (const [, given = '', digits = ''] of text.matchAll(VERSION)) {
    const word = given === 'v' ? '' : given;
    const numbers = digits.split('.').map(Number);
    // The main version need not come first: in `ubi8-17.2-0` it is 17.2.
    const isLeading = !word && numbers.length > 1 && versions.every((earlier) => earlier.word);
    versions.push({ word, numbers, isBuild: versions.length > 0 && !isLeading && BUILD_WORD.test(word) });
  }
  return versions;
});

function counterpartOf(
  version: TagVersion,
  own: readonly TagVersion[],
  others: readonly TagVersion[],
): TagVersion | undefined {
  const isAlike = ({ word, isBuild }: TagVersion) => word === version.word && isBuild === version.isBuild;
  return others.filter(isAlike)[own.filter(isAlike).indexOf(version)];
}

/** Negative if `to` is lower. `16` may be any `16.x`, so only the numbers that both versions have are compared. */
function stepBetween(from: readonly number[], to: readonly number[]): number {
  return from.map((number, i) => (to[i] ?? number) - number).find((step) => step !== 0) ?? 0;
}

function maturityOf(versions: readonly TagVersion[]): number {
  const early = versions.find(({ word }) => PRE_RELEASES.includes(word));
  return early ? PRE_RELEASES.indexOf(early.word) : PRE_RELEASES.length;
}
