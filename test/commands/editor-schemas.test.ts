import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { editorSchemas } from '../../src/commands/project/editor-schemas.js';
import { ROOT } from '../support/project.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

describe('the schemas for editors', () => {
  it.each(['policies', 'settings'])('%s is current', async (name) => {
    await expect(`${JSON.stringify(editorSchemas()[name], null, 2)}\n`).toMatchFileSnapshot(
      `../../schemas/${name}.json`,
    );
  });

  it.each([
    ['policies', 'policies/databases.yaml', 'container:'],
    ['settings', 'trueup.yaml', 'namespaces:'],
  ])('%s takes %s, and no typo in it', (name, file, key) => {
    const validate = new Ajv({ strict: false }).compile(JSON.parse(read(`schemas/${name}.json`)));
    expect([read(file), read(file).replace(key, `x${key}`)].map((text) => validate(parse(text)))).toEqual([
      true,
      false,
    ]);
  });
});
