import { compareText, groupBy, type NonEmpty, unique } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { parseImage } from '../../core/kube/image.js';
import { parseQuantity } from '../../core/kube/quantity.js';
import type { Order } from '../../core/kube/version-order.js';
import { isNewMajor, orderOfImages, orderOfVersions } from '../../core/kube/version-order.js';
import type { FieldChange } from '../../core/plan/plan.js';
import { type DiffLine, diffLinesOf } from './wording.js';

/** What sets a change of a field apart from the ordinary ones, the gravest first. */
const CAUTIONS = ['Downgrade', 'Maybe a downgrade', 'New major version', 'Lowered', 'Removed'] as const;
type Caution = (typeof CAUTIONS)[number];

const MAX_NEW_VALUES = 3;

const POD_SPEC = /^spec\.(jobTemplate\.spec\.)?template\.spec\./;
const CONTAINER = /(?<=\b(?:initC|c)ontainers)\[[^\]]*\]/;

/** The change of one field of `owner`, in few words. */
export interface BriefChange<Owner> {
  readonly owner: Owner;
  readonly field: FieldChange;
  /** Without the way to the pod template, which differs between kinds. */
  readonly path: string;
  /** Of an image that stays in its repository, only the tag. */
  readonly from?: string;
  readonly to?: string;
  readonly caution?: Caution;
}

/**
 * The changes of all fields, in groups that a reviewer can judge as one: they differ only in the object, the
 * container's name or the old value. The groups with a caution come first, and a policy's others stay together.
 */
export function alikeChanges<Owner extends { readonly fields?: readonly FieldChange[] }>(
  owners: readonly Owner[],
): NonEmpty<BriefChange<Owner>>[] {
  const all = owners.flatMap((owner) => owner.fields?.map((field) => briefChange(owner, field)) ?? []);
  const kinds = groupBy(all, ({ field, path, caution }) =>
    JSON.stringify([field.policy, inAnyContainer(path), caution]),
  );
  const rank = ([{ caution }]: NonEmpty<BriefChange<Owner>>) => (caution ? CAUTIONS.indexOf(caution) : CAUTIONS.length);
  return [...kinds.values()]
    .flatMap((group) => {
      const byValue = [...groupBy(group, ({ to }) => to).values()];
      // A policy that works out a value for each object, such as a selector, still does one thing.
      const isPerObject = byValue.length > MAX_NEW_VALUES || byValue.length === group.length;
      return isPerObject ? [group] : byValue;
    })
    .sort((a, b) => rank(a) - rank(b) || compareText(a[0].field.policy, b[0].field.policy));
}

/** The path of a group's field, with `*` for the container if that has several names. */
export function sharedPathOf(group: NonEmpty<BriefChange<unknown>>): string {
  const [{ path }] = group;
  return unique(group.map((change) => change.path)).length > 1 ? inAnyContainer(path) : path;
}

function inAnyContainer(path: string): string {
  return path.replace(CONTAINER, '[*]');
}

/** A field's old and new value as texts. Of tolerations, those that leave and those that come. */
export function valuesOf(field: FieldChange): { from?: string; to?: string } {
  const lines = diffLinesOf(field);
  const side = (sign: DiffLine['sign']) => lines.flatMap((line) => (line.sign === sign ? line.text : [])).join(', ');
  return { from: side('-') || undefined, to: side('+') || undefined };
}

function briefChange<Owner>(owner: Owner, field: FieldChange): BriefChange<Owner> {
  const { from, to } = valuesOf(field);
  const change = {
    owner,
    field,
    path: field.path.replace(POD_SPEC, ''),
    from,
    to,
    caution: cautionOf(field, from, to),
  };
  const [old, now] = isImage(field) ? [from, to].map((image) => parseImage(image ?? '')) : [];
  if (!old || !now || old.repository !== now.repository) return change;
  const versionIn = (image = '') => image.slice(old.repository.length).replace(/^:/, '') || 'latest';
  return { ...change, from: versionIn(from), to: versionIn(to) };
}

function isImage({ path }: FieldChange): boolean {
  return /image(Name)?$/i.test(path);
}

function cautionOf(field: FieldChange, from?: string, to?: string): Caution | undefined {
  if (from === undefined) return undefined;
  if (to === undefined || losesEntries(field)) return 'Removed';
  if (isImage(field)) return versionCaution(orderOfImages(from, to), isNewMajor(from, to));
  if (/(version|\btag)("\])?$/i.test(field.path))
    return versionCaution(orderOfVersions(from, to), isNewMajor(`image:${from}`, `image:${to}`));
  return isLower(from, to) ? 'Lowered' : undefined;
}

function versionCaution(order: Order, isMajor: boolean): Caution | undefined {
  if (order === 'older') return 'Downgrade';
  if (order === 'unknown') return 'Maybe a downgrade';
  return isMajor ? 'New major version' : undefined;
}

function losesEntries({ from, to }: FieldChange): boolean {
  return Array.isArray(from) && Array.isArray(to) && from.some((old) => !to.some((entry) => equal(old, entry)));
}

/** Compares two quantities, or two shares such as `25%`. */
function isLower(from: string, to: string): boolean {
  const areShares = from.endsWith('%') && to.endsWith('%');
  const [old, now] = [from, to].map((text) => parseQuantity(areShares ? text.slice(0, -1) : text));
  return old !== undefined && now !== undefined && now < old;
}
