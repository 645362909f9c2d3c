// Builds dist/, apart from the types. Node would take a tenth of a run to load the source file by file, so it is
// joined into chunks: one for each command, and some that they share. No library goes into them.
import { rmSync } from 'node:fs';
import { build } from 'rolldown';

// To import a CommonJS library, Node first scans its source for names. For cdk8s that takes as long as loading it.
const REQUIRED = ['cdk8s', 'constructs', 'yaml'];

const libraries = {
  name: 'libraries',
  resolveId(id, importer, { kind }) {
    if (!importer || id.startsWith('.')) return undefined;
    return kind === 'import-statement' && REQUIRED.includes(id) ? `\0${id}` : { id, external: true };
  },
  load: (id) => (REQUIRED.includes(id.slice(1)) ? `module.exports = require('${id.slice(1)}');` : undefined),
};
const options = { platform: 'node', plugins: [libraries] };

await build({
  ...options,
  input: { bin: './src/bin.ts', index: './src/index.ts', 'testing/index': './src/engine/testing/index.ts' },
  output: { dir: 'dist', cleanDir: true, chunkFileNames: 'chunks/[name].js' },
});

// That script imports TypeScript, which Node 20 cannot run.
await build({ ...options, input: './scripts/compile-schemas.js', output: { dir: 'dist/script' } });
await import('../dist/script/compile-schemas.js');
rmSync('dist/script', { recursive: true });
