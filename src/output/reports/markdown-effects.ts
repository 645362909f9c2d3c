import { groupBy, indexBy, uniqueBy } from '../../core/base/collections.js';
import { count, listOf } from '../../core/base/words.js';
import type { Plan, PlannedChange, SyncChange } from '../../core/plan/plan.js';
import { DOWNTIME_RISKS } from '../../engine/plan/impact.js';
import { changesSection } from './markdown-changes.js';
import type { InCluster } from './markdown-names.js';
import { acrossClusters, areTooMany, byText, namesOf, namingAll, sentencesOf } from './markdown-names.js';
import type { Section } from './markdown-page.js';
import { bullets } from './markdown-page.js';
import { entriesBlock, listSection } from './markdown-sections.js';
import { prose } from './markdown-text.js';
import { effectOfSync, nameIn, remarksOn, SYNC_TITLE, totalsOf } from './wording.js';

/** More names than this would push what the plan does off the first screen. */
const MAX_GRAVE_NAMES = 12;

type Effect = InCluster<PlannedChange | SyncChange>;

/** Objects that go down or whose data is at risk, for one reason. */
interface Danger {
  readonly objects: readonly Effect[];
  readonly text: string;
}

function effectsOf(plan: Plan): Effect[] {
  return acrossClusters<PlannedChange | SyncChange>(plan, ({ changes, syncChanges }) => [...changes, ...syncChanges]);
}

export function changesClusters({ clusters }: Plan): boolean {
  return clusters.some(
    ({ changes, syncChanges, withdrawn }) => changes.length + syncChanges.length + withdrawn.length > 0,
  );
}

/** The lines that open a page: the totals, and that nothing goes down if that is so. */
export function summaryOf(plan: Plan, suffix = ''): string[] {
  const totals = `**${totalsOf(plan.clusters).join(' · ')}**${suffix}`;
  const effects = effectsOf(plan);
  if (!changesClusters(plan) || effects.some(({ downtime }) => downtime)) return [totals];
  const hasAny = (list: 'risks' | 'syncChanges' | 'syncNotes') =>
    plan.clusters.some((cluster) => cluster[list].length > 0);
  const doubts = [
    (hasAny('risks') || effects.some(({ risks }) => risks.length > 0)) && 'the risks',
    (hasAny('syncChanges') || hasAny('syncNotes')) && 'what the sync also changes',
  ].filter((doubt) => doubt !== false);
  return [
    totals,
    `**Nothing goes down**${doubts.length > 0 ? `, as far as trueup can tell. See ${listOf(doubts)}` : ''}.`,
  ];
}

/** What merging the plan's output does, the gravest first. */
export function effectSections(plan: Plan): Section[] {
  const changes = acrossClusters(plan, (cluster) => cluster.changes);
  const effects = effectsOf(plan);
  const [losses, outages] = [lossesOf(effects), outagesOf(effects)];
  const isLesser = (risk: string) => !isAboutData(risk) && !Object.values(DOWNTIME_RISKS).includes(risk);
  const general = bullets(
    'Risks',
    sentencesOf(plan, ({ risks }) => risks),
  );
  return [
    dangerSection('Data at risk', losses),
    dangerSection('What goes down', outages),
    {
      title: 'All their names',
      isFolded: true,
      isTight: true,
      isVital: true,
      blocks: [...losses, ...outages]
        .filter(({ objects }) => areTooMany(objects, MAX_GRAVE_NAMES))
        .flatMap(({ objects, text }) => namingAll(objects, (names) => `${text} ${names}`)),
    },
    changesSection(changes),
    { ...general, blocks: [...byText(effects, ({ risks }) => risks.filter(isLesser)), ...general.blocks] },
    syncSection(plan),
    { title: 'Good to know', isTight: true, blocks: byText(changes, remarksOn) },
    listSection(plan, 'Withdrawn', 'withdrawn'),
  ];
}

function dangerSection(title: string, dangers: readonly Danger[]): Section {
  const blocks = dangers.map(({ objects, text }) => ({
    text: `- ⚠️ ${text} ${namesOf(objects, MAX_GRAVE_NAMES)}`,
    brief: `- ⚠️ ${text}`,
    items: objects.length,
  }));
  return { title, blocks, isTight: true, isVital: true };
}

function isAboutData(risk: string): boolean {
  return /\bdelete|\b(its|the) data(base)?(?![\w-])/i.test(risk);
}

function lossesOf(effects: readonly Effect[]): Danger[] {
  return [...indexBy(effects, ({ risks }) => risks.filter(isAboutData))].map(([risk, objects]) => ({
    objects,
    text: `**${count(objects.length, 'object')}.** ${prose(risk)}`,
  }));
}

/** The databases come first. */
function outagesOf(effects: readonly Effect[]): Danger[] {
  const causeOf = ({ risks }: Effect) => {
    if (risks.includes(DOWNTIME_RISKS.single)) return 'while the only replica restarts';
    return risks.includes(DOWNTIME_RISKS.atOnce) ? 'while all pods restart at once' : 'while the pods restart';
  };
  return (['database', 'workload'] as const).flatMap((noun) =>
    [
      ...groupBy(
        effects.filter(({ downtime }) => downtime === noun),
        causeOf,
      ),
    ].map(([cause, all]) => {
      const objects = uniqueBy(all, ({ cluster, object }) => nameIn(cluster, object));
      return { objects, text: `**${count(objects.length, noun)}**, ${cause}:` };
    }),
  );
}

function syncSection(plan: Plan): Section {
  const notes = bullets(
    SYNC_TITLE,
    sentencesOf(plan, ({ syncNotes }) => syncNotes),
  );
  const changes = groupBy(
    acrossClusters(plan, ({ syncChanges }) => syncChanges),
    effectOfSync,
  );
  const blocks = [...changes].map(([effect, group]) => entriesBlock(group, `: ${prose(effect)}`, 'Diff'));
  return { title: SYNC_TITLE, blocks: [...notes.blocks, ...blocks] };
}
