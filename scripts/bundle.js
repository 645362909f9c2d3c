// Part of the build. Node would take a tenth of a run to load the source as 300 modules.
import { isAbsolute } from 'node:path';
import { build } from 'rolldown';

await build({
  input: { bin: 'src/bin.ts', index: 'src/index.ts', 'testing/index': 'src/testing/index.ts' },
  platform: 'node',
  // Dependencies stay packages of their own, so that users can update them.
  external: (id) => !id.startsWith('.') && !isAbsolute(id),
  output: { dir: 'dist', cleanDir: true, chunkFileNames: 'chunks/[name].js' },
});
