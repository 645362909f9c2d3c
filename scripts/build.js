// Builds dist/, apart from the types. Node would take a tenth of a run to load the source file by file, so it is
// joined into chunks: one for each command, and some that they share. No library goes into them.
import { rmSync } from 'node:fs';
import { build } from 'rolldown';

const options = { platform: 'node', external: /^(?![./]|[A-Z]:\\)/ };

await build({
  ...options,
  input: { bin: './src/bin.ts', index: './src/index.ts', 'testing/index': './src/engine/testing/index.ts' },
  output: { dir: 'dist', cleanDir: true, chunkFileNames: 'chunks/[name].js' },
});

// That script imports TypeScript, which Node 20 cannot run.
await build({ ...options, input: './scripts/compile-schemas.js', output: { dir: 'dist' } });
await import('../dist/compile-schemas.js');
rmSync('dist/compile-schemas.js');
