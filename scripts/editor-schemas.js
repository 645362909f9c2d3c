// Rewrites the JSON Schemas that editors use, from the ones that trueup checks with: node scripts/editor-schemas.js
import { writeFileSync } from 'node:fs';
import { editorSchemas } from '../dist/project/editor-schemas.js';

for (const [name, schema] of Object.entries(editorSchemas())) {
  writeFileSync(`schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`);
}
