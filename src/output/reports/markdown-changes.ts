import type { NonEmpty } from '../../core/base/collections.js';
import { compareText, groupBy, unique } from '../../core/base/collections.js';
import { count, listOf } from '../../core/base/words.js';
import { parseQuantity } from '../../core/kube/quantity.js';
import type { FieldChange, Plan, PlannedChange } from '../../core/plan/plan.js';
import { createsObject } from '../../core/plan/routes.js';
import type { BriefChange } from './alike.js';
import { alikeChanges, sharedPathOf, valuesOf } from './alike.js';
import type { AboutObject, InCluster } from './markdown-names.js';
import { acrossClusters, namesOf, namingAll } from './markdown-names.js';
import type { Block, Section } from './markdown-page.js';
import { code, codeBlock, prose, shortCode } from './markdown-text.js';
import { diffLinesOf } from './wording.js';

const MAX_VALUES = 4;
const MAX_CAUTIONED = 3;
const MAX_KINDS = 3;

type Changed = AboutObject & { readonly fields?: readonly FieldChange[] };

/** One line for all changes that are alike. A table would be wider than the column that a forge gives a body. */
export function changesSection(changes: readonly InCluster<PlannedChange>[]): Section {
  return { title: 'What it does', isTight: true, blocks: alikeChanges(changes).map(alikeBlock) };
}

function alikeBlock(group: NonEmpty<BriefChange<InCluster<PlannedChange>>>): Block {
  const [{ field, caution }] = group;
  const owners = unique(group.map(({ owner }) => owner));
  const subject = caution ? `⚠️ **${caution}** on ${subjectOf(owners, MAX_CAUTIONED)}` : subjectOf(owners, 1);
  const origin = owners.every(createsObject) ? ', which trueup creates' : '';
  const policies = field.policy && ` (${prose(field.policy)})`;
  return {
    text: `- ${subject}${origin}: ${code(sharedPathOf(group))} ${moveOf(group)}${policies}`,
    items: owners.length,
  };
}

/** The objects by name if they are few, and otherwise their count. */
function subjectOf(owners: readonly AboutObject[], mostNamed: number): string {
  if (owners.length <= mostNamed) return namesOf(owners);
  const kinds = [...groupBy(owners, ({ object }) => object.kind)].sort(([, a], [, b]) => b.length - a.length);
  const counts =
    kinds.length > MAX_KINDS
      ? [count(owners.length, 'object')]
      : kinds.map(([kind, { length }]) => count(length, kind));
  return `**${prose(listOf(counts))}**`;
}

function moveOf(group: readonly BriefChange<unknown>[]): string {
  const [old, now] = [unique(group.map(({ from }) => from)), unique(group.map(({ to }) => to))];
  if (!old.some(Boolean)) return `gets ${anyOf(now)}`;
  return now.some(Boolean) ? `from ${anyOf(old)} to ${anyOf(now)}` : `loses ${anyOf(old)}`;
}

function anyOf(values: readonly (string | undefined)[]): string {
  const given = values
    .filter((value) => value !== undefined)
    .sort((a, b) => (parseQuantity(a) ?? 0) - (parseQuantity(b) ?? 0) || compareText(a, b));
  const shown = [...given.map(shortCode), ...(values.includes(undefined) ? ['nothing'] : [])];
  if (shown.length <= MAX_VALUES) return listOf(shown, 'or');
  const areAmounts = given.every((value) => parseQuantity(value) !== undefined);
  const some = areAmounts ? `${shown[0]} to ${shown[given.length - 1]}` : `such as ${shown[0]}`;
  return `one of ${shown.length} values (${some})`;
}

/** Each field's whole path and values, with every object that has just that change. */
export function exactChanges(owners: readonly Changed[]): Block[] {
  const show = (value?: string) => (value === undefined ? 'nothing' : code(value));
  return alikeChanges(owners).flatMap((alike) => {
    const same = groupBy(alike, ({ field }) => {
      const { from, to } = valuesOf(field);
      return `${code(field.path)}: ${show(from)} → ${show(to)}`;
    });
    return [...same].flatMap(([change, group]) =>
      namingAll(
        group.map(({ owner }) => owner),
        (names) => `${change} on ${names}`,
      ),
    );
  });
}

/** What the lines of `changesSection` leave out, for whoever looks for one object. */
export function detailSections(plan: Plan): Section[] {
  const changes = acrossClusters(plan, (cluster) => cluster.changes);
  const ways = groupBy(changes, ({ route, file, status }) =>
    [route, file && `edits ${code(file)}`, status !== 'new' && status].filter(Boolean).join(', '),
  );
  return [
    { title: 'Every change, with its objects', isFolded: true, isTight: true, blocks: exactChanges(changes) },
    {
      title: 'Routes and files',
      isFolded: true,
      isTight: true,
      blocks: [...ways].map(([way, group]) => ({ text: `- ${way}: ${namesOf(group)}`, items: group.length })),
    },
  ];
}

export function diffOf(fields: readonly FieldChange[]): string {
  return codeBlock(
    'diff',
    fields.flatMap((field) => [`  ${field.path}`, ...diffLinesOf(field).map(({ sign, text }) => `${sign}   ${text}`)]),
  );
}
