import { isAbsolute } from 'node:path';
import { defineConfig } from 'rolldown';

// Node takes a sixth of a run to load the source as 300 modules. Dependencies stay packages of their own.
export default defineConfig({
  input: { bin: 'src/bin.ts', index: 'src/index.ts', 'testing/index': 'src/testing/index.ts' },
  platform: 'node',
  external: (id) => !id.startsWith('.') && !isAbsolute(id),
  output: { dir: 'dist', cleanDir: true, chunkFileNames: 'chunks/[name].js' },
});
