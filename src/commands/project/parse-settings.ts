import { isObject } from '../../core/base/json.js';
import type { Location, Violation } from '../../core/base/json-schema.js';
import { InputError, throwProblems } from '../../core/base/problems.js';
import { TypedYaml } from '../../core/base/typed-yaml.js';
import type { Match } from '../../policy/define/match.js';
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

  const located = (['exceptions', 'sources', 'repositories', 'charts'] as const).map((key) => [
    key,
    settings[key]?.map((entry, i) => ({ ...entry, where: `${file}:${document.line([key, i])}` })),
  ]);
  return { ...settings, ...Object.fromEntries(located) };
}

function checkSettings(settings: Settings): Violation[] {
  const { sources = [], exceptions = [], clusters = {} } = settings;
  const stages = settings.rollout?.stages ?? [];
  const levels: [Location, Settings][] = Object.entries(clusters).map(([name, level]) => [['clusters', name], level]);
  const violations: Violation[] = [];
  const demand = (isFine: unknown, location: Location, message: string) =>
    isFine || violations.push({ location, message });
  const demandMatch = (match: Match = {}, ...location: Location) => violations.push(...checkMatch(match, location));

  for (const [at, { gitops, takeOver = [] }] of [[[], settings] as const, ...levels]) {
    for (const [i, match] of takeOver.entries()) demandMatch(match, ...at, 'takeOver', i);
    demand(
      !/^(https?:\/\/[^/]*@|\w+:\/\/[^/]*:[^/]*@)/.test(gitops?.repoURL ?? ''),
      [...at, 'gitops', 'repoURL'],
      'must not hold a login, since it is written to manifests; give that to Argo CD as a repository secret',
    );
  }
  for (const [i, { name, match }] of stages.entries()) {
    const at = ['rollout', 'stages', i];
    demand(match ?? i === stages.length - 1, at, 'needs a match; only the last stage takes the rest');
    demand(stages.findIndex((other) => other.name === name) === i, [...at, 'name'], 'is used twice');
    demandMatch(match, ...at, 'match');
  }
  for (const [i, { owner, match }] of sources.entries()) {
    demand(owner ?? match, ['sources', i], 'needs an owner or a match');
    demandMatch(match, 'sources', i, 'match');
  }
  for (const [i, { match, until }] of exceptions.entries()) {
    const isDay = !until || new Date(until).toJSON()?.startsWith(until);
    demand(isDay, ['exceptions', i, 'until'], 'is not a day of the calendar');
    demandMatch(match, 'exceptions', i, 'match');
  }
  return violations;
}
