import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import CATALOG from '../../../src/policy/catalog.js';
import { commandReference } from '../../support/command-reference.ts';
import { exampleUnder, PAGES } from '../../support/docs.ts';
import { example } from '../../support/example.ts';
import { ROOT } from '../../support/project.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

describe('the docs', () => {
  it.each(CATALOG.map(({ ruleName }) => ruleName))('have an example of %s', (name) => {
    expect(exampleUnder('docs/rules.md', name)).toContain(`rule: ${name}\n`);
  });

  it('have the current help of every command', async () => {
    await expect(commandReference()).toMatchFileSnapshot('../../../docs/commands.md');
  });

  it('say what to do about every hold reason', () => {
    const [type] = /type HoldReason =[^;]+/.exec(read('src/core/plan/plan.ts'));
    const explained = read('docs/holds.md').match(/(?<=^\| (`[\w-]+`, )?`)[\w-]+/gm);
    expect(new Set(explained)).toEqual(new Set([...type.match(/(?<=\| ')[\w-]+/g), 'reason']));
  });

  it("show an overlay of the example's output", () => {
    const { metadata, ...manifest } = example().manifest('orders');
    const { name, namespace } = metadata;
    expect(parse(exampleUnder('docs/delivery.md', 'An object in no repository'))).toEqual({
      ...manifest,
      metadata: { name, namespace },
    });
  });

  it.each(PAGES)('%s links only to what exists', (page) => {
    const anchorsOf = (path) =>
      [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const broken = [...read(page).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)].filter(([, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});
