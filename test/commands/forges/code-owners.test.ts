import { expect, it } from 'vitest';
import { codeOwnersIn } from '../../../src/commands/forges/code-owners.js';

it.each([
  ['*', ['a', 'a/b/.c'], []],
  ['*.yaml', ['a.yaml', 'x/y/a.yaml'], ['a.yml', 'ayaml']],
  ['/apps/shop/', ['apps/shop/a', 'apps/shop/b/c'], ['apps/shop', 'apps/shopping/a', 'x/apps/shop/a']],
  ['apps/shop', ['apps/shop', 'apps/shop/b/c'], ['x/apps/shop/a', 'Apps/shop/a']],
  ['shop/', ['shop/a', 'apps/shop/b/c'], ['shop', 'workshop/a']],
  ['/shop', ['shop', 'shop/a'], ['apps/shop/a']],
  ['docs/*', ['docs/a'], ['docs/a/b', 'x/docs/a']],
  ['/*', ['a'], ['a/b']],
  ['docs/**', ['docs/a', 'docs/a/b'], ['docs']],
  ['**/logs', ['logs/a', 'x/y/logs/a'], ['blogs/a']],
  ['/apps/*/db/', ['apps/a/db/x'], ['apps/a/b/db/x']],
  ['/apps/**/db.yaml', ['apps/db.yaml', 'apps/a/b/db.yaml'], ['db.yaml']],
  ['v?.yaml', ['v1.yaml'], ['v10.yaml']],
  ['/my\\ app/', ['my app/a'], ['my/a']],
  ['\\#notes', ['#notes'], ['notes']],
  ['/[ab]/{c,d}/(é)+', ['[ab]/{c,d}/(é)+/x'], ['a/c/é/x']],
  ['!a', ['!a'], ['b']],
])('%s covers what it does on GitHub', (pattern, covered, others) => {
  const ownersOf = codeOwnersIn(`${pattern} @one`);
  expect([...covered, ...others].filter((path) => ownersOf(path).length > 0)).toEqual(covered);
});

it('the last rule that matches decides, even without owners', () => {
  const ownersOf = codeOwnersIn(
    '\uFEFF* @all\r\n# /apps/ @old\r\n\r\n  /apps/\t@team/apps  dev@example.com # and not @him\r\n/apps/free/\r\n',
  );
  expect(['a', 'apps/a', 'apps/free/a'].map(ownersOf)).toEqual([['@all'], ['@team/apps', 'dev@example.com'], []]);
});
