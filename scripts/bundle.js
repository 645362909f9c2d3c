// Part of the build. Loaded file by file, the source and its libraries would take Node a fifth of a run.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from 'rolldown';

const require = createRequire(import.meta.url);
const { dependencies, peerDependencies } = require('../package.json');

const { output } = await build({
  input: { bin: 'src/bin.ts', index: 'src/index.ts', 'testing/index': 'src/engine/testing/index.ts' },
  platform: 'node',
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  resolve: {
    // jsonc-parser's main file hides what it requires.
    mainFields: ['module', 'main'],
    alias: {
      // On Node 20 its ES module runs at half the speed of its CommonJS one after the first few calls.
      'js-yaml': require.resolve('js-yaml'),
      // cdk8s has a second copy.
      yaml: dirname(require.resolve('yaml')),
    },
  },
  output: { dir: 'dist', cleanDir: true, chunkFileNames: 'chunks/[name].js' },
});

const libraries = output
  .flatMap(({ moduleIds }) => moduleIds)
  .flatMap((id) => /.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []);
const notices = [...new Set(libraries)].sort().map((folder) => {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const terms = files.map((file) => readFileSync(join(folder, file), 'utf8').trim()).join('\n\n');
  return `## ${name} ${version}\n\n${terms || `By ${author}, under the ${license} license.`}\n`;
});
writeFileSync('dist/LIBRARIES.md', ['# The libraries in this bundle\n', ...notices].join('\n'));
