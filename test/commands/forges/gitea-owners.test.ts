import { expect, it } from 'vitest';
import { gitea } from '../../../src/commands/forges/gitea/kind.js';

const ownersBy = (files) => gitea.ownersBy((path) => files[path]);

it.each([
  ['every expression that matches counts', '.* @all\napps/.* @apps @all', { a: '@all', 'apps/a/b': '@all @apps' }],
  [
    'an expression covers the whole path',
    'apps/[a-z]+ @a\nREADME.md @b',
    { 'apps/a': '@a', 'apps/a/b': '', 'x/README.md': '' },
  ],
  ['! turns an expression around', '!apps/.* @rest', { a: '@rest', 'apps/a': '' }],
  [
    'a backslash is written twice',
    '.*\\\\.yaml @a\n(?i)my\\ app/.* @b',
    { 'a.yaml': '@a', ayaml: '', 'My App/a': '@b' },
  ],
  [
    "GitHub's patterns keep their meaning",
    '* @all\n/apps/shop/ @shop\napps/db @db\n*.md',
    { a: '@all', 'apps/shop/a': '@shop', 'apps/db/a': '@db', 'a.md': '' },
  ],
  ['a folder alone covers its files', 'apps/db @db', { 'apps/db/a': '@db' }],
  ['both dialects in one file add up', '* @all\napps/.* @apps', { a: '@all', 'apps/a': '@apps @all' }],
  ['a broken expression spoils no other', 'apps/(.* @a\n.* @all', { 'apps/a': '@all' }],
])('%s', (_, text, expected) => {
  const ownersOf = ownersBy({ CODEOWNERS: text });
  expect(Object.keys(expected).map((path) => ownersOf(path).join(' '))).toEqual(Object.values(expected));
});

it('reads the first file that Gitea would, and else one that came from GitHub', () => {
  const fromGitHub = { '.github/CODEOWNERS': '* @github' };
  expect(ownersBy({})).toBeUndefined();
  expect(ownersBy(fromGitHub)('a')).toEqual(['@github']);
  expect(ownersBy({ ...fromGitHub, '.gitea/CODEOWNERS': '.* @gitea' })('a')).toEqual(['@gitea']);
});
