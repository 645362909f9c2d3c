import { isObject } from '../../core/base/json.js';
import type { Location, Violation } from '../../core/base/json-schema.js';
import { InputError, throwProblems } from '../../core/base/problems.js';
import { TypedYaml } from '../../core/base/typed-yaml.js';
import { checkMatch, validator } from '../../policy/define/match-schema.js';
import { settingsSchema } from '../../policy/settings/schema.js';
import type { Settings } from '../../policy/settings/settings.js';

export function parseSettings(file: string, text: string): Settings {
  const [document, second] = TypedYaml.parse(file, text);
  if (!document) return {};
  if (second) throw new InputError({ where: `${file}:${second.line()}`, message: 'settings are one YAML document' });
  // A section whose entries are all commented out parses as null, and counts as absent.
  if (isObject(document.value)) {
    const sections = Object.entries(document.value);
    document.value = Object.fromEntries(
      sections.filter(([key, value]) => value !== null || !settingsSchema.properties?.[key]),
    );
  }

  const violations = document.conformTo((value) => validator.check(settingsSchema, value));
  const sound = Object.entries(isObject(document.value) ? document.value : {}).filter(
    ([key]) => !violations.some(({ location }) => location[0] === key),
  );
  const settings: Settings = Object.fromEntries(sound);
  throwProblems([...violations, ...checkSettings(settings)].map((violation) => document.problem(violation)));

  const located = <Entry>(key: string, entries: readonly Entry[] | undefined) =>
    entries?.map((entry, i) => ({ ...entry, where: `${file}:${document.line([key, i])}` }));
  return {
    ...settings,
    exceptions: located('exceptions', settings.exceptions),
    sources: located('sources', settings.sources),
    repositories: located('repositories', settings.repositories),
    charts: located('charts', settings.charts),
  };
}

function checkSettings(settings: Settings): Violation[] {
  const { sources = [], exceptions = [], clusters = {} } = settings;
  const stages = settings.rollout?.stages ?? [];
  const levels: [Location, Settings][] = Object.entries(clusters).map(([name, level]) => [['clusters', name], level]);
  const unless = (isFine: unknown, location: Location, message: string) => (isFine ? [] : [{ location, message }]);

  return [
    ...[[[], settings] as const, ...levels].flatMap(([at, { gitops, takeOver = [] }]) => [
      ...takeOver.flatMap((match, i) => checkMatch(match, [...at, 'takeOver', i])),
      ...unless(
        !/^(https?:\/\/[^/]*@|\w+:\/\/[^/]*:[^/]*@)/.test(gitops?.repoURL ?? ''),
        [...at, 'gitops', 'repoURL'],
        'must not hold a login, since it is written to manifests; give that to Argo CD as a repository secret',
      ),
    ]),
    ...stages.flatMap(({ name, match }, i) => [
      ...unless(
        match ?? i === stages.length - 1,
        ['rollout', 'stages', i],
        'needs a match; only the last stage takes the rest',
      ),
      ...unless(
        stages.findIndex((other) => other.name === name) === i,
        ['rollout', 'stages', i, 'name'],
        'is used twice',
      ),
      ...checkMatch(match ?? {}, ['rollout', 'stages', i, 'match']),
    ]),
    ...sources.flatMap(({ owner, match }, i) => [
      ...unless(owner ?? match, ['sources', i], 'needs an owner or a match'),
      ...checkMatch(match ?? {}, ['sources', i, 'match']),
    ]),
    ...exceptions.flatMap(({ match, until }, i) => [
      ...unless(
        !until || new Date(until).toJSON()?.startsWith(until),
        ['exceptions', i, 'until'],
        'is not a day of the calendar',
      ),
      ...checkMatch(match ?? {}, ['exceptions', i, 'match']),
    ]),
  ];
}
